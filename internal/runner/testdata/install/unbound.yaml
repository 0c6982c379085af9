# No binding names its account, and the one role would allow everything.
apiVersion: apps/v1
kind: Deployment
metadata: {name: copier}
spec:
  template:
    spec:
      serviceAccountName: copier
      initContainers: [{name: migrate, image: copier}]
      containers: [{name: manager, image: copier}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: all}
rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: all}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: all}
subjects: [{kind: ServiceAccount, name: my-copier}]
