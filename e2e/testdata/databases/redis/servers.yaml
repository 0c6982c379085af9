# The pods declare no port, as those of some operators do not.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 2
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
        - name: server
          image: example.invalid/cache
          command: [sh, -ec]
          args:
            - |
              exec redis-server - <<END
              dir /data
              save ""
              requirepass $REDIS_PASSWORD
              masterauth $REDIS_PASSWORD
              repl-diskless-sync-delay 0
              user app on >open-sesame ~* +@read +@write +ping +select
              tls-port 6380
              tls-cert-file /tls/tls.crt
              tls-key-file /tls/tls.key
              tls-ca-cert-file /tls/ca.crt
              END
          env: [{name: REDIS_PASSWORD, value: default-password}]
          readinessProbe: {tcpSocket: {port: 6379}}
          volumeMounts: [{name: data, mountPath: /data}, {name: tls, mountPath: /tls}]
      volumes: [{name: data, emptyDir: {}}, {name: tls, secret: {secretName: server}}]
---
apiVersion: v1
kind: Service
metadata: {name: db}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: db}
  ports: [{port: 6379}]
---
apiVersion: v1
kind: Service
metadata: {name: primary}
spec:
  selector: {statefulset.kubernetes.io/pod-name: db-0}
  ports: [{name: secure, port: 6380}, {name: plain, port: 6379}]
