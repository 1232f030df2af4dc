# Made by `npm run generate` from what each kind and feature declares. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: projectrun-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: 'true'
    rbac.authorization.k8s.io/aggregate-to-admin: 'true'
rules:
  - apiGroups: [projectrun.dev]
    resources: [projectruns, projectruntemplates, runsweeps, runschedules, runviewers]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
