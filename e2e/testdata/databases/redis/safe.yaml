apiVersion: seatrial.dev/v1
kind: Scenario
name: redis-safe
description: FAILOVER holds writes back until the replica has them all.
extends: pair.yaml
steps:
  - traffic: service/primary
  - {sql: pod/db-0, database: redis, query: FAILOVER}
  - sql: pod/db-0
    database: redis
    query: INFO replication
    cel: rows[0].master_link_status == 'up' && rows[0].master_repl_offset > 0
  - patch: service/primary
    merge: {spec: {selector: {statefulset.kubernetes.io/pod-name: db-1}}}
