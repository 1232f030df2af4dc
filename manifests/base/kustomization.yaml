# What lives in the operator's own namespace. It grants no access to runs: operator/ or namespace-access/ does.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: projectrun-system
labels:
  - pairs:
      app.kubernetes.io/name: projectrun-operator
resources:
  - service-account.yaml
  - lease-role.yaml
  - lease-role-binding.yaml
  - deployment.yaml
  - disruption-budget.yaml
  - service.yaml
