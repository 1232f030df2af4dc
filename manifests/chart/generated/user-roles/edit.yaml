# Status is left out: it is the operator's record that a run has already executed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: projectrun-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: 'true'
    rbac.authorization.k8s.io/aggregate-to-admin: 'true'
rules:
  - apiGroups: [projectrun.dev]
    resources: [projectruns, projectruntemplates, runviewers]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
