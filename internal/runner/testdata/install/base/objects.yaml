apiVersion: v1
kind: ServiceAccount
metadata: {name: copier}
---
apiVersion: v1
kind: Service
metadata: {name: metrics}
spec: {ports: [{port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: copier}
spec:
  selector: {matchLabels: {app: copier}}
  template:
    metadata: {labels: {app: copier}}
    spec:
      serviceAccountName: copier
      containers:
        - name: manager
          image: copier
          command: [/copier, serve]
          args: [--level=$(LEVEL), --service=$(SERVICE)]
          env: [{name: SERVICE, value: replaced}]
          envFrom: [{configMapRef: {name: settings}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: copier}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {part-of: copier}}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: part, labels: {part-of: copier}}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}
  - {apiGroups: [""], resources: [secrets], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: copier}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: copier}
subjects: [{kind: ServiceAccount, name: copier}]
