---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: seatrial-operator
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - persistentvolumeclaims
  - secrets
  - services
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - get
  - patch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  - statefulsets
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - batch
  resources:
  - cronjobs
  - jobs
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - networking.k8s.io
  resources:
  - ingresses
  verbs:
  - create
  - delete
  - get
  - update
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - create
  - get
  - list
  - update
  - watch
- apiGroups:
  - seatrial.dev
  resources:
  - appoperations
  - apps
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - seatrial.dev
  resources:
  - appoperations/status
  - apps/finalizers
  - mysqlclusters/finalizers
  verbs:
  - update
- apiGroups:
  - seatrial.dev
  resources:
  - apps/status
  verbs:
  - patch
  - update
- apiGroups:
  - seatrial.dev
  resources:
  - mysqlclusters
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - seatrial.dev
  resources:
  - mysqlclusters/status
  verbs:
  - patch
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
