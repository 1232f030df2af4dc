# Adds our kinds to Kubernetes' own view, edit and admin roles.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: projectrun-operator
resources:
  - view.yaml
  - edit.yaml
