apiVersion: seatrial.dev/v1
kind: Scenario
description: A leader that freezes in the middle of a failover loses its sessions to its successor, and does no harm when it wakes.
extends: ../setup/healthy.yaml
tags: [slow]
controllers:
  operator: {replicas: 2}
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
  - freeze: controller/operator/leader
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.release }}"}
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
    as: recovered
  - name: the frozen leader has no session left
    sql: pod
    labels: seatrial.dev/role
    query: SELECT id FROM information_schema.processlist WHERE user = 'seatrial_operator'
    cel: rows.size() == 1
  - resume: controller/operator
  - expect: mysqlcluster/db
    cel: self.status.primary == recovered.status.primary && self.status.recoveries.size() == 1
    condition: Available
    within: 0s
    for: 2s
