apiVersion: seatrial.dev/v1
kind: Scenario
description: A lock does not hold up a switchover, and no session survives a change of its member's role.
extends: ../setup/healthy.yaml
tags: [slow]
matrix:
  reader: [DO 0, FLUSH TABLES WITH READ LOCK]
steps:
  - traffic: service/db-primary
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.reader }}; DO SLEEP(600)", background: true}
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.held }}", cel: rows.size() == 1}
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'to be applied first')
  - {patch: pod/db-0, merge: {metadata: {annotations: {seatrial.dev/demote: "true"}}}}
  - {expect: mysqlcluster/db, condition: Healthy, cel: self.status.primary != 'db-0', within: 15s}
  - {sql: pod, labels: seatrial.dev/role=primary, query: "${{ vars.held }}", cel: rows.size() == 0}
