apiVersion: v1
kind: ServiceAccount
metadata:
  name: seatrial-operator
  namespace: seatrial-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: seatrial-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: seatrial-operator}
subjects:
  - {kind: ServiceAccount, name: seatrial-operator, namespace: seatrial-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: seatrial-operator
  namespace: seatrial-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: seatrial-operator}
subjects:
  - {kind: ServiceAccount, name: seatrial-operator, namespace: seatrial-system}
