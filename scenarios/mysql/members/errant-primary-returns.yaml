apiVersion: seatrial.dev/v1
kind: Scenario
description: A former primary whose crash recovery commits an unacknowledged write never gets a label again, however often it crashes.
extends: ../setup/healthy.yaml
tags: [slow]
never:
  - check: has(object('mysqlcluster/db').status.recoveries) && objects('pod', 'seatrial.dev/role').exists(pod, pod.metadata.name == 'db-0')
steps:
  - partition: pod/db-0
    from: [pod/db-1, pod/db-2]
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'unacknowledged')
    background: true
    rejected: .
  - {sql: pod/db-0, query: "${{ vars.waiting }}", cel: "rows[0].waiting == 1"}
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
  - heal: all
  - expect: mysqlcluster/db
    match: {status: {errant: [db-0]}}
  - delete: pod/db-0
    grace: 0
  - sql: pod/db-0
    query: SELECT id FROM app.notes
    cel: rows.size() == 1
  - expect: mysqlcluster/db
    match: {status: {state: Degraded, errant: [db-0]}}
    for: 1s
