apiVersion: seatrial.dev/v1
kind: Scenario
description: A switchover whose candidate never catches up is abandoned at its deadline, and the old primary serves again.
extends: ../setup/healthy.yaml
tags: [any-size, slow]
vars: {switchoverTimeout: 2s}
always:
  - expect: mysqlcluster/db
    cel: self.?status.?primary.orValue('db-0') == 'db-0'
steps:
  - traffic: service/db-primary
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.hold }}", login: "${{ vars.spared }}", background: true}
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.held }}", cel: rows.size() == 1}
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'holds up the switchover')
  - patch: pod/db-0
    merge: {metadata: {annotations: {seatrial.dev/demote: "true"}}}
  - expect: event
    match: {reason: SwitchoverFailed, type: Warning}
  - expect: pod/db-0
    match: {metadata: {labels: {seatrial.dev/role: primary}}}
    cel: "!('seatrial.dev/demote' in self.metadata.annotations)"
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (2, 'served again')
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.release }}"}
