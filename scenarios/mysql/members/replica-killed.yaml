apiVersion: seatrial.dev/v1
kind: Scenario
description: A cluster that loses a replica is Degraded and serves on. The replica boots read-only, with replication stopped, and is repaired.
extends: ../setup/healthy.yaml
tags: [slow]
matrix: {size: [3, 5]}
steps:
  - traffic: service/db-primary
  - kill: pod/db-1
    down: true
  - expect: mysqlcluster/db
    match: {status: {state: Degraded, primary: db-0}}
    condition: Available
  - {absent: pod/db-1, match: {metadata: {labels: {seatrial.dev/role: replica}}}}
  - metric: controller/operator
    series: seatrial_mysql_ready_replicas
    cel: value == vars.size - 2
  - stop: controller/operator
  - start: pod/db-1
  - sql: pod/db-1
    query: SELECT @@super_read_only AS closed, service_state AS receiver FROM performance_schema.replication_connection_status
    cel: rows[0].closed == 1 && rows[0].receiver == 'OFF'
  - start: controller/operator
  - expect: mysqlcluster/db
    match: {status: {primary: db-0}}
    condition: Healthy
