apiVersion: seatrial.dev/v1
kind: Scenario
description: When every applier lags, nobody is promoted until it has applied its relay log, and no relay log is thrown away.
extends: ../setup/healthy.yaml
tags: [any-size, slow]
steps:
  - traffic: service/db-primary
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.hold }}", login: "${{ vars.spared }}", background: true}
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.held }}", cel: rows.size() == 1}
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'acknowledged, not applied')
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    match: {status: {state: Failed, primary: db-0}}
    cel: self.status.conditions.exists(c, c.message.matches('waiting for db-. to apply its relay log'))
    for: 1s
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.release }}"}
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
  - sql: pod
    labels: seatrial.dev/role
    query: SELECT id FROM app.notes
    cel: rows.size() == 1
