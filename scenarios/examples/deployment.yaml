# The widget operator as it is deployed beside cert-manager, which gives it a certificate and has the API server trust that.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: self-signed}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: serving}
spec:
  dnsNames: [webhook-service.widget-system.svc]
  issuerRef: {name: self-signed}
  secretName: serving
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: widget-operator}
spec:
  selector: {matchLabels: {app: widget-operator}}
  template:
    metadata: {labels: {app: widget-operator}}
    spec:
      containers:
        - name: manager
          image: widget-operator
          args: [--webhook-cert-path=/tmp/k8s-webhook-server/serving-certs]
          volumeMounts: [{name: serving, mountPath: /tmp/k8s-webhook-server/serving-certs}]
      volumes: [{name: serving, secret: {secretName: serving}}]
---
apiVersion: v1
kind: Service
metadata: {name: webhook-service}
spec:
  selector: {app: widget-operator}
  ports: [{port: 443, targetPort: 9443}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: widgets
  annotations: {cert-manager.io/inject-ca-from: widget-system/serving}
webhooks:
  - name: vwidget.example.com
    clientConfig: {service: {name: webhook-service, namespace: widget-system, path: /validate-example-com-v1-widget}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [UPDATE], resources: [widgets]}]
    admissionReviewVersions: [v1]
    sideEffects: None
