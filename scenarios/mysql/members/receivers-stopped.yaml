apiVersion: seatrial.dev/v1
kind: Scenario
description: With every receiver stopped and the primary blocked on them, the replicas are repaired and writes resume.
extends: ../setup/healthy.yaml
tags: [any-size, slow]
always:
  - expect: mysqlcluster/db
    cel: self.?status.?primary.orValue('db-0') == 'db-0'
steps:
  - traffic: service/db-primary
  - stop: controller/operator
  - sql: pod
    labels: {seatrial.dev/role: replica}
    query: STOP REPLICA IO_THREAD
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'blocked')
    background: true
  - {sql: pod/db-0, query: "${{ vars.waiting }}", cel: "rows[0].waiting == 1"}
  - start: controller/operator
  - sql: pod
    query: SELECT id FROM app.notes
    cel: rows.size() == 1
  - {expect: mysqlcluster/db, condition: Healthy}
