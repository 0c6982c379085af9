apiVersion: seatrial.dev/v1
kind: Scenario
description: An operator that dies in the middle of a failover leaves enough for its successor to finish it.
extends: ../setup/healthy.yaml
tags: [any-size]
steps:
  - traffic: service/db-primary
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.hold }}", login: "${{ vars.spared }}", background: true}
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.held }}", cel: rows.size() == 1}
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'holds up the promotion')
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    match: {status: {state: Failed}}
  - kill: controller/operator
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.release }}"}
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0' && self.status.recoveries.size() == 1
    condition: Available
