apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: projectrun-operator-lease
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: projectrun-operator-lease
subjects:
  - kind: ServiceAccount
    name: projectrun-operator
    namespace: projectrun-system
