apiVersion: seatrial.dev/v1
kind: Scenario
description: A primary that dies just after its promotion, having sent nothing, is replaced in its turn.
extends: ../setup/healthy.yaml
tags: [any-size, slow]
steps:
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'first')
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
  - kill: pod
    labels: {seatrial.dev/role: primary}
    as: second
    down: true
  - name: a member must return before enough can vote
    start: pod/db-0
  - expect: mysqlcluster/db
    cel: self.status.primary != second.metadata.name && self.status.recoveries.size() == 2
    condition: Available
  - sql: pod
    labels: {seatrial.dev/role: primary}
    query: SELECT id FROM app.notes
    cel: rows.size() == 1
