{{- range .Values.names }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ . }}}
data: {found: "{{ not (empty (lookup "v1" "ConfigMap" $.Release.Namespace .)) }}"}
{{- end }}
{{- with .Values.hook }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: hook, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
spec:
  backoffLimit: 0
  template: {spec: {restartPolicy: Never, containers: [{name: hook, image: {{ . }}}]}}
{{- end }}
