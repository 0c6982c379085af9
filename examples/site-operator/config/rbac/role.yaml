---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager-role
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - secrets
  verbs:
  - create
  - get
  - list
  - update
  - watch
- apiGroups:
  - example.com
  resources:
  - sites
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - example.com
  resources:
  - sites/finalizers
  - sites/status
  verbs:
  - update
