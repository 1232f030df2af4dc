apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: projectrun-operator
spec:
  maxUnavailable: 1
  # A broken operator must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: projectrun-operator
