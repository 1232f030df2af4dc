# The operator for all namespaces, without the CRDs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: projectrun-system
labels:
  - pairs:
      app.kubernetes.io/name: projectrun-operator
resources:
  - namespace.yaml
  - cluster-role.yaml
  - cluster-role-binding.yaml
  - ../base
  - ../user-roles
