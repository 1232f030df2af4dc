# Made by `npm run generate` from what each kind and feature declares. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: projectrun-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: 'true'
rules:
  - apiGroups: [projectrun.dev]
    resources: [projectruns, projectruns/status, projectruntemplates, runsweeps, runsweeps/status, runschedules, runschedules/status, runviewers, runviewers/status]
    verbs: [get, list, watch]
