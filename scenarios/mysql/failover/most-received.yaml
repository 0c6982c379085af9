apiVersion: seatrial.dev/v1
kind: Scenario
description: Of a replica that has received more and one that has applied more, the first is promoted.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - {sql: pod/db-2, query: "${{ vars.hold }}", login: "${{ vars.spared }}", background: true}
  - {sql: pod/db-2, query: "${{ vars.held }}", cel: rows.size() == 1}
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'applied by db-1 only')
  - sql: pod/db-1
    query: SELECT id FROM app.notes
    cel: rows.size() == 1
  - partition: pod/db-1
    from: [pod/db-0]
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (2, 'received by db-2 only')
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    match: {status: {state: Failed, primary: db-0}}
    for: 1s
  - {sql: pod/db-2, query: "${{ vars.release }}"}
  - expect: mysqlcluster/db
    match: {status: {primary: db-2, errant: null}}
    condition: Available
  - sql: pod
    labels: seatrial.dev/role
    query: SELECT id FROM app.notes
    cel: rows.size() == 2
