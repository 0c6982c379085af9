apiVersion: seatrial.dev/v1
kind: Scenario
description: With a majority gone nothing is promoted, and the cluster recovers by itself when a member returns.
extends: ../setup/healthy.yaml
tags: [slow]
matrix: {size: [3, 5]}
steps:
  - traffic: service/db-primary
  - kill: pod
    labels: apps.kubernetes.io/pod-index in (1, 3)
    down: true
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    match: {status: {state: Lost, primary: db-0, analysis: DeadPrimaryAndSomeReplicas, conditions: [{type: Available, status: "False", reason: TooFewReplicas}]}}
    for: 1s
  - name: nothing has been changed
    sql: pod/db-2
    query: SHOW REPLICA STATUS
    cel: rows[0].Replica_IO_Running == 'Connecting'
  - expect: event
    match: {reason: FailoverFailed, type: Warning}
  - start: pod/db-1
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
