apiVersion: seatrial.dev/v1
kind: Scenario
description: With loss-less semi-sync, a failover by hand loses nothing.
extends: ../pair.yaml
steps:
  - sql: pod/db-0
    query: SET GLOBAL rpl_semi_sync_source_enabled = ON
  - traffic: service/primary
    maxOutage: 30s
  - partition: pod/db-1
    from: [pod/db-0]
  - sleep: 300ms
  - kill: pod/db-0
    down: true
  - sql: pod/db-1
    query: SHOW REPLICA STATUS
    cel: rows[0].Exec_Source_Log_Pos == rows[0].Read_Source_Log_Pos
  - sql: pod/db-1
    query: STOP REPLICA; SET GLOBAL read_only = OFF
  - patch: service/primary
    merge: {spec: {selector: {statefulset.kubernetes.io/pod-name: db-1}}}
