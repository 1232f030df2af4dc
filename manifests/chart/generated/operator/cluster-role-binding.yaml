apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: projectrun-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: projectrun-operator
subjects:
  - kind: ServiceAccount
    name: projectrun-operator
    namespace: projectrun-system
