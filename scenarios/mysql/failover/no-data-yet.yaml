apiVersion: seatrial.dev/v1
kind: Scenario
description: The primary of a cluster that has never been written to is replaced.
extends: ../setup/invariants.yaml
tags: [slow]
steps:
  - apply: ../cluster.yaml
  - expect: mysqlcluster/db
    condition: Healthy
    within: 2m
  - sql: pod
    query: SELECT @@gtid_executed AS executed
    cel: rows[0].executed == ''
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
  - traffic: service/db-primary
