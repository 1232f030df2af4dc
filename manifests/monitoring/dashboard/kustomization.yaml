apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: projectrun-system
labels:
  - pairs:
      app.kubernetes.io/name: projectrun-operator
configMapGenerator:
  - name: projectrun-dashboard
    files: [projectrun.json]
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: '1'
