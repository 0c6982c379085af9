apiVersion: seatrial.dev/v1
kind: Scenario
description: The primary's pod is deleted during a long statement. The statement is ended, and the primary hands over before it stops.
extends: ../setup/healthy.yaml
tags: [any-size]
steps:
  - traffic: service/db-primary
  - sql: pod/db-0
    query: INSERT INTO app.notes SELECT 1, SLEEP(600)
    background: true
    rejected: .
  - delete: pod/db-0
    wait: false
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0' && !has(self.status.recoveries)
    condition: Healthy
    within: 1m
  - sql: pod
    query: SELECT id FROM app.notes
    cel: rows.size() == 0
