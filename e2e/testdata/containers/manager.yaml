apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: system}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec:
      securityContext: {runAsNonRoot: true}
      volumes: [{name: cert, secret: {secretName: webhook-server-cert}}]
      containers:
        - name: manager
          image: operator.invalid/widgets
          command: [/manager]
          args: [--leader-elect, --webhook-cert-path=/certs]
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: cert, mountPath: /certs, readOnly: true}]
