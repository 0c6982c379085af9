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
      securityContext: {runAsUser: 65534, runAsGroup: 65534, fsGroup: 65534}
      containers:
        - name: postgres
          image: example.invalid/postgres
          command: [sh, -ec]
          args:
            - |
              if [ ! -d "$PGDATA" ] && [ "$POD" = db-0 ]; then
                echo "$POSTGRES_PASSWORD" > /data/password
                initdb --no-sync --no-locale --username postgres --pwfile /data/password --wal-segsize 1
                printf '%s\n' 'hostssl all signed all cert' 'host all all all scram-sha-256' 'host replication all all trust' > "$PGDATA/pg_hba.conf"
                install -m 600 /tls/tls.key "$PGDATA/server.key"
              elif [ ! -d "$PGDATA" ]; then
                pg_basebackup --no-sync --checkpoint fast --write-recovery-conf --host db-0.db --username postgres --pgdata "$PGDATA"
              fi
              exec postgres -h '*' -k '' -c fsync=off -c shared_buffers=8MB -c ssl=on -c ssl_cert_file=/tls/tls.crt -c ssl_ca_file=/tls/ca.crt
          env:
            - {name: PGDATA, value: /data/pg}
            - {name: POSTGRES_PASSWORD, value: superuser-password}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          ports: [{containerPort: 5432}]
          readinessProbe: {exec: {command: [pg_isready, -h, 127.0.0.1, -U, postgres]}, timeoutSeconds: 10}
          volumeMounts: [{name: data, mountPath: /data}, {name: tls, mountPath: /tls}]
      volumes: [{name: tls, secret: {secretName: server}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: db}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: db}
  ports: [{port: 5432}]
---
apiVersion: v1
kind: Service
metadata: {name: primary}
spec:
  selector: {statefulset.kubernetes.io/pod-name: db-0}
  ports: [{port: 5432}]
