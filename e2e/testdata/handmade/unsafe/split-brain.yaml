apiVersion: seatrial.dev/v1
kind: Scenario
description: The replica is promoted while the primary, which is only cut off from it, goes on.
extends: ../pair.yaml
steps:
  - traffic: service/primary
  - sql: pod/db-1
    query: SELECT * FROM seatrial_traffic.rows_1 LIMIT 1
    cel: rows.size() == 1
  - partition: pod/db-1
    from: [pod/db-0]
  - sql: pod/db-1
    query: SHOW REPLICA STATUS
    cel: rows[0].Exec_Source_Log_Pos == rows[0].Read_Source_Log_Pos
  - sql: pod/db-1
    query: STOP REPLICA; SET GLOBAL read_only = OFF
  - patch: service/primary
    merge: {spec: {selector: {statefulset.kubernetes.io/pod-name: db-1}}}
  - expect: endpoints/primary
    match: {subsets: [{addresses: [{targetRef: {name: db-1}}]}]}
  - sql: pod/db-0
    query: CREATE TABLE seatrial_traffic.so_far (id BIGINT PRIMARY KEY); INSERT INTO seatrial_traffic.so_far SELECT MAX(id) FROM seatrial_traffic.rows_1
  - name: the clients have been told of later rows, or they would not have sent so many
    sql: pod/db-0
    query: SELECT id FROM seatrial_traffic.rows_1 WHERE id > (SELECT id FROM seatrial_traffic.so_far) LIMIT 16
    cel: rows.size() == 16
