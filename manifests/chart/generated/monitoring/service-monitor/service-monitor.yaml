apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: projectrun-operator
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: projectrun-operator
  endpoints:
    - port: http
      path: /metrics
      # Keeps `namespace` on projectrun_runs meaning the run's, not the operator's.
      honorLabels: true
