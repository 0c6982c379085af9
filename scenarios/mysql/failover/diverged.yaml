apiVersion: seatrial.dev/v1
kind: Scenario
description: When no replica holds all that the others do, the cluster is Lost. It recovers when the primary returns.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - stop: controller/operator
  - partition: pod/db-1
    from: [pod/db-0]
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'on db-2 only')
  - sql: pod/db-1
    query: SET GLOBAL super_read_only = OFF; INSERT INTO app.notes VALUES (2, 'errant')
  - kill: pod/db-0
    down: true
  - start: controller/operator
  - expect: mysqlcluster/db
    match: {status: {state: Lost, primary: db-0, conditions: [{type: Available, reason: Diverged}]}}
    for: 1s
  - heal: all
  - start: pod/db-0
  - expect: mysqlcluster/db
    match: {status: {state: Degraded, primary: db-0, errant: [db-1]}}
