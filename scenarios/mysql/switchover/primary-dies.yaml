apiVersion: seatrial.dev/v1
kind: Scenario
description: A primary that dies while it hands over is failed over.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - traffic: service/db-primary
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.hold }}", login: "${{ vars.spared }}", background: true}
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.held }}", cel: rows.size() == 1}
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'holds up the switchover')
  - patch: pod/db-0
    merge: {metadata: {annotations: {seatrial.dev/demote: "true"}}}
  - expect: mysqlcluster/db
    match: {status: {handover: {kind: Switchover}}}
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    match: {status: {handover: {kind: Failover}}}
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.release }}"}
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
