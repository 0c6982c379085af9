apiVersion: seatrial.dev/v1
kind: Scenario
description: A primary without replicas never falls back to asynchronous replication, and its writes go on when one returns.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - traffic: service/db-primary
  - kill: pod
    labels: {seatrial.dev/role: replica}
    down: true
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'waits')
    background: true
  - name: for longer than MySQL's default patience
    expect: mysqlcluster/db
    match: {status: {state: Lost, primary: db-0, analysis: LockedSemiSyncPrimary}}
    for: 11s
  - sql: pod/db-0
    query: SELECT id FROM app.notes
    cel: rows.size() == 0
    within: 5s
  - start: pod/db-2
  - expect: mysqlcluster/db
    match: {status: {state: Degraded, primary: db-0}}
  - sql: pod/db-2
    query: SELECT id FROM app.notes
    cel: rows.size() == 1
