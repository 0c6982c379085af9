apiVersion: seatrial.dev/v1
kind: Scenario
name: postgres-pgbouncer
description: A pooler of transactions is no obstacle, on whatever port.
extends: pair.yaml
tags: [pgbouncer]
images:
  example.invalid/pgbouncer: {host: [pgbouncer]}
steps:
  - apply:
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: pooler}
        data:
          users: '"app" "open-sesame"'
          pgbouncer.ini: |
            [databases]
            app = host=${{ object('service/primary').spec.clusterIP }}
            [pgbouncer]
            listen_addr = *
            unix_socket_dir =
            pool_mode = transaction
            server_login_retry = 1
            auth_type = scram-sha-256
            auth_file = /config/users
      - apiVersion: v1
        kind: Pod
        metadata: {name: pooler, labels: {app: pooler}}
        spec:
          securityContext: {runAsUser: 65534}
          containers:
            - name: pooler
              image: example.invalid/pgbouncer
              args: [/config/pgbouncer.ini]
              readinessProbe: {tcpSocket: {port: 6432}}
              volumeMounts: [{name: config, mountPath: /config}]
          volumes: [{name: config, configMap: {name: pooler}}]
      - {apiVersion: v1, kind: Service, metadata: {name: pooler}, spec: {selector: {app: pooler}, ports: [{port: 6432}]}}
  - {expect: pod/pooler, condition: Ready}
  - {sql: pod/db-0, query: ALTER SYSTEM SET synchronous_standby_names = '*'}
  - {sql: pod/db-0, query: GRANT pg_read_all_stats TO app; SELECT pg_reload_conf()}
  - {sql: pod/db-0, query: SELECT sync_state FROM pg_stat_replication, cel: "rows[0].sync_state == 'sync'"}
  - traffic: service/pooler
    members: statefulset/db
    login: {user: app, secret: app, key: password}
  - {kill: pod/db-0, down: true}
  - {sql: pod/db-1, query: SELECT pg_promote()}
  - patch: service/primary
    merge: {spec: {selector: {statefulset.kubernetes.io/pod-name: db-1}}}
