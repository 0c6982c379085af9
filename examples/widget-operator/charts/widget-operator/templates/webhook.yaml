{{- if .Values.webhook.enabled }}
{{- $name := printf "%s-webhook" .Release.Name }}
{{- $host := printf "%s.%s.svc" $name .Release.Namespace }}
{{- $authority := "" }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
spec:
  selector: {app: {{ .Release.Name }}}
  ports:
    - {port: 443, targetPort: webhook}
---
{{- if eq .Values.webhook.issuer "helm" }}
{{- $pair := genSelfSignedCert $host nil (list $host) 365 }}
{{- $authority = b64enc $pair.Cert }}
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ $name }}
data:
  tls.crt: {{ $authority }}
  tls.key: {{ b64enc $pair.Key }}
{{- else if eq .Values.webhook.issuer "cert-manager" }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $name }}
spec:
  dnsNames: [{{ $host }}]
  issuerRef: {name: {{ $name }}}
  secretName: {{ $name }}
{{- else }}
{{- fail "webhook.issuer must be cert-manager or helm" }}
{{- end }}
{{- range list (dict "kind" "Mutating" "path" "mutate" "on" "CREATE") (dict "kind" "Validating" "path" "validate" "on" "UPDATE") }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ .kind }}WebhookConfiguration
metadata:
  name: {{ $.Release.Name }}
  {{- if not $authority }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  - name: {{ .path }}.widgets.example.com
    clientConfig:
      service: {name: {{ $name }}, namespace: {{ $.Release.Namespace }}, path: /{{ .path }}-example-com-v1-widget}
      {{- with $authority }}
      caBundle: {{ . }}
      {{- end }}
    rules:
      - {apiGroups: [example.com], apiVersions: [v1], resources: [widgets], operations: [{{ .on }}]}
    admissionReviewVersions: [v1]
    sideEffects: None
{{- end }}
{{- end }}
