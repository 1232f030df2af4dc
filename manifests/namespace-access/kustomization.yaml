# Lets a confined operator work in one namespace. Apply it once for each, with -n or from an overlay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: projectrun-operator
resources:
  - role.yaml
  - role-binding.yaml
