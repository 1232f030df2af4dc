apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: projectrun-system
labels:
  - pairs:
      app.kubernetes.io/name: projectrun-operator
resources:
  - rules.yaml
