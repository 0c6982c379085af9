apiVersion: seatrial.dev/v1
kind: Scenario
description: A partition that heals in the middle of a failover finds the replicas fenced. The old primary acknowledges nothing, and is demoted.
extends: ../setup/healthy.yaml
tags: [any-size]
steps:
  - traffic: service/db-primary
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.hold }}", login: "${{ vars.spared }}", background: true}
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.held }}", cel: rows.size() == 1}
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'holds up the promotion')
  - partition: pod/db-0
  - expect: mysqlcluster/db
    match: {status: {state: Failed}}
  - name: the replicas are fenced
    sql: pod
    labels: {seatrial.dev/role: replica}
    query: SHOW REPLICA STATUS
    cel: rows[0].Replica_IO_Running == 'No'
  - heal: all
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (2, 'too late')
    background: true
    rejected: .
  - expect: mysqlcluster/db
    match: {status: {state: Failed, primary: db-0}}
    for: 1s
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.release }}"}
  - expect: mysqlcluster/db
    match: {status: {errant: [db-0]}}
    condition: Available
  - sql: pod
    labels: {seatrial.dev/role: primary}
    query: SELECT id FROM app.notes
    cel: rows.map(r, r.id) == [1]
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (3, 'refused')
    rejected: super-read-only
