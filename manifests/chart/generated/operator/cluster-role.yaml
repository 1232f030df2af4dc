# Made by `npm run generate` from src/**/permissions.ts. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: projectrun-operator
rules:
  - apiGroups: ['']
    resources: [events]
    verbs: [list, watch, create]
  - apiGroups: ['']
    resources: [pods]
    verbs: [list, watch, delete]
  - apiGroups: ['']
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [projectrun.dev]
    resources: [projectruns]
    verbs: [get, list, watch]
  - apiGroups: [projectrun.dev]
    resources: [projectruns/finalizers]
    verbs: [update]
  - apiGroups: [projectrun.dev]
    resources: [projectruns/status]
    verbs: [patch]
  - apiGroups: [projectrun.dev]
    resources: [projectruntemplates]
    verbs: [list, watch]
