apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 2
  serviceName: db
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
        - name: mysql
          image: mysql:8.4
          args:
            - --server-id=1$(INDEX)
            - --read-only
            - --plugin-load-add=semisync_source.so;semisync_replica.so
            - --loose-rpl-semi-sync-replica-enabled
            - --loose-rpl-semi-sync-source-timeout=3600000
          env:
            - {name: MYSQL_ROOT_PASSWORD, value: secret}
            - {name: MYSQL_INITDB_SKIP_TZINFO, value: "1"}
            - name: INDEX
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}}
          volumeMounts: [{name: data, mountPath: /var/lib/mysql}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: db}
spec:
  clusterIP: None
  selector: {app: db}
---
apiVersion: v1
kind: Service
metadata: {name: primary}
spec:
  selector: {statefulset.kubernetes.io/pod-name: db-0}
  ports: [{port: 3306}]
