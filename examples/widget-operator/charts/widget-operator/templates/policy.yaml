{{- if .Values.maxSize }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}-size
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [example.com], apiVersions: [v1], resources: [widgets], operations: [CREATE, UPDATE]}
  validations:
    - expression: object.?spec.?size.orValue(0) <= {{ .Values.maxSize }}
      message: a widget has at most {{ .Values.maxSize }} pods
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .Release.Name }}-size
spec:
  policyName: {{ .Release.Name }}-size
  validationActions: [Deny]
{{- end }}
