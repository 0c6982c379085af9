apiVersion: seatrial.dev/v1
kind: Scenario
description: The demo, with its guarantee taken away behind the operator's back.
extends: ../../scenarios/operator.yaml
steps:
  - apply: ../../scenarios/mysql/cluster.yaml
  - expect: mysqlcluster/db
    condition: Healthy
    within: 1m
  - traffic: service/db-primary
  - patch: mysqlcluster/db
    merge: {metadata: {annotations: {seatrial.dev/clustering-stopped: "true"}}}
  - expect: mysqlcluster/db
    condition: ClusteringActive=False
  - sql: pod/db-0
    query: SET GLOBAL rpl_semi_sync_source_enabled = OFF
  - sql: service/db-replica
    query: STOP REPLICA IO_THREAD
  - sql: pod/db-0
    query: CREATE TABLE seatrial_traffic.so_far (id BIGINT PRIMARY KEY); INSERT INTO seatrial_traffic.so_far SELECT MAX(id) FROM seatrial_traffic.rows_1
  - name: the clients have been told of later rows, or they would not have sent so many
    sql: pod/db-0
    query: SELECT id FROM seatrial_traffic.rows_1 WHERE id > (SELECT id FROM seatrial_traffic.so_far) LIMIT 16
    cel: rows.size() == 16
  - kill: pod/db-0
    down: true
  - patch: mysqlcluster/db
    merge: {metadata: {annotations: {seatrial.dev/clustering-stopped: null}}}
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
