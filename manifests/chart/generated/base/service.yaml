apiVersion: v1
kind: Service
metadata:
  name: projectrun-operator
spec:
  # Headless: each replica has its own metrics, so balancing between them would only mislead.
  clusterIP: None
  selector:
    app.kubernetes.io/name: projectrun-operator
  ports:
    - name: http
      port: 8080
      targetPort: http
