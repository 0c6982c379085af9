---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: seatrial-operator
  namespace: seatrial-system
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - update
