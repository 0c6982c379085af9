apiVersion: seatrial.dev/v1
kind: Scenario
description: An errant replica loses its label and its vote, keeps its data, and is never promoted.
extends: ../setup/healthy.yaml
never:
  - expect: mysqlcluster/db
    match: {status: {primary: db-1}}
steps:
  - traffic: service/db-primary
  - stop: controller/operator
  - sql: pod/db-1
    query: SET GLOBAL super_read_only = OFF; INSERT INTO app.notes VALUES (1, 'errant')
  - start: controller/operator
  - expect: mysqlcluster/db
    match: {status: {state: Degraded, errant: [db-1]}}
  - metric: controller/operator
    series: seatrial_mysql_errant_replicas
    cel: value == 1
  - name: it acknowledges nothing
    sql: pod/db-1
    query: SELECT service_state AS receiver, body FROM performance_schema.replication_connection_status, app.notes
    cel: rows[0].receiver == 'OFF' && rows[0].body == 'errant'
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    match: {status: {state: Lost, primary: db-0}}
    for: 1s
  - start: pod/db-0
  - expect: mysqlcluster/db
    match: {status: {state: Degraded, primary: db-0, errant: [db-1]}}
