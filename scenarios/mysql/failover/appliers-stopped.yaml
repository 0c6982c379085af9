apiVersion: seatrial.dev/v1
kind: Scenario
description: Appliers that are found stopped are started, and their relay logs applied, before a promotion.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - stop: controller/operator
  - sql: pod
    labels: {seatrial.dev/role: replica}
    query: STOP REPLICA SQL_THREAD
  - traffic: service/db-primary
  - kill: pod/db-0
    down: true
  - name: a relay log outlasts a crash too
    kill: pod
    labels: {seatrial.dev/role: replica}
  - start: controller/operator
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
