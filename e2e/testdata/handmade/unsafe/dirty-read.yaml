apiVersion: seatrial.dev/v1
kind: Scenario
description: Semi-sync that waits after the commit shows rows that a failover then takes away.
extends: ../pair.yaml
steps:
  - sql: pod/db-0
    query: SET GLOBAL rpl_semi_sync_source_wait_point = AFTER_COMMIT, GLOBAL rpl_semi_sync_source_enabled = ON
  - traffic: service/primary
  - partition: pod/db-0
    from: [pod/db-1]
    oneWay: true
  - sql: pod/db-0
    query: SHOW STATUS LIKE 'Rpl_semi_sync_source_wait_sessions'
    cel: rows[0].Value != '0'
  - sleep: 500ms
  - kill: pod/db-0
    down: true
  - sql: pod/db-1
    query: SHOW REPLICA STATUS
    cel: rows[0].Exec_Source_Log_Pos == rows[0].Read_Source_Log_Pos
  - sql: pod/db-1
    query: STOP REPLICA; SET GLOBAL read_only = OFF
  - patch: service/primary
    merge: {spec: {selector: {statefulset.kubernetes.io/pod-name: db-1}}}
