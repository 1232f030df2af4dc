# Everything. To uninstall, delete operator/ and not this: deleting the CRDs deletes every run.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crds
  - operator
