apiVersion: seatrial.dev/v1
kind: Scenario
description: A replica that has been emptied does not count, as it may have been the only one to acknowledge a write.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - partition: pod/db-2
    from: [pod/db-0]
  - traffic: service/db-primary
  - stop: controller/operator
  - kill: pod/db-0
    down: true
  - wipe: pod/db-1
  - sql: pod/db-1
    query: SELECT @@gtid_executed AS executed
    cel: rows[0].executed == ''
  - start: controller/operator
  - expect: mysqlcluster/db
    match: {status: {state: Lost, primary: db-0}}
    for: 2s
  - heal: all
  - start: pod/db-0
  - expect: mysqlcluster/db
    match: {status: {primary: db-0}}
    condition: Healthy
    within: 1m
