# All three. Each folder can also be applied alone.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service-monitor
  - alerts
  - dashboard
