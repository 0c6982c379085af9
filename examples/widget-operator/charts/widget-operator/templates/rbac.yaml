apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [create, delete, get, list, update, watch]}
  - {apiGroups: [""], resources: [secrets], verbs: [create, get, list, watch]}
  - {apiGroups: [apps], resources: [statefulsets], verbs: [create, get, list, update, watch]}
  - {apiGroups: [example.com], resources: [widgets], verbs: [get, list, update, watch]}
  - {apiGroups: [example.com], resources: [widgets/finalizers, widgets/status], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, get, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
{{- range list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ . }}Binding
metadata:
  name: {{ $.Release.Name }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ . }}, name: {{ $.Release.Name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $.Release.Name }}, namespace: {{ $.Release.Namespace }}}
{{- end }}
