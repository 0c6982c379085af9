apiVersion: seatrial.dev/v1
kind: Scenario
name: postgres-safe
description: With a synchronous standby, a failover loses nothing and no read is stale.
extends: pair.yaml
steps:
  - {sql: pod/db-0, query: ALTER SYSTEM SET synchronous_standby_names = '*'}
  - {sql: pod/db-0, query: SELECT pg_reload_conf()}
  - {sql: pod/db-0, query: SELECT sync_state FROM pg_stat_replication, cel: "rows[0].sync_state == 'sync'"}
  - traffic: service/primary
    login: {secret: app, userKey: username, key: password, database: app}
    linearizable: true
  - {partition: pod/db-1, from: [pod/db-0]}
  - sleep: 300ms
  - {kill: pod/db-0, down: true}
  - {sql: pod/db-1, query: SELECT pg_promote()}
  - patch: service/primary
    merge: {spec: {selector: {statefulset.kubernetes.io/pod-name: db-1}}}
