apiVersion: seatrial.dev/v1
kind: Scenario
description: Rows that the replica shows while the primary waits for its acknowledgement are no disagreement.
extends: ../pair.yaml
steps:
  - sql: pod/db-0
    query: SET GLOBAL rpl_semi_sync_source_enabled = ON
  - traffic: service/db
  - partition: pod/db-1
    from: [pod/db-0]
    oneWay: true
  - sql: pod/db-0
    query: SHOW STATUS LIKE 'Rpl_semi_sync_source_wait_sessions'
    cel: rows[0].Value != '0'
