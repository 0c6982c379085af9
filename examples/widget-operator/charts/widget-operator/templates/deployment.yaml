apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      serviceAccountName: {{ .Release.Name }}
      containers:
        - name: manager
          image: {{ .Values.image }}:{{ .Chart.AppVersion }}
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          args:
            - --bug={{ .Values.bug }}
            - --leader-elect
            - --leader-election-namespace=$(POD_NAMESPACE)
      {{- if .Values.webhook.enabled }}
            - --webhook-cert-path=/tmp/k8s-webhook-server/serving-certs
          ports:
            - {name: webhook, containerPort: 9443}
          volumeMounts:
            - {name: certificate, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}
      volumes:
        - name: certificate
          secret: {secretName: {{ .Release.Name }}-webhook}
      {{- end }}
