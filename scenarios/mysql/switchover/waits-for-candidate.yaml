apiVersion: seatrial.dev/v1
kind: Scenario
description: While the candidate catches up, nothing makes the old primary writable again, not a new operator either.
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
  - sql: pod/db-0
    query: SELECT @@super_read_only AND @@offline_mode AS closed
    cel: rows[0].closed == 1
  - kill: controller/operator
  - expect: mysqlcluster/db
    match: {status: {primary: db-0, handover: {kind: Switchover}}}
    for: 2s
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (2, 'refused')
    rejected: super-read-only
  - {sql: pod/db-2, query: "${{ vars.release }}"}
  - expect: mysqlcluster/db
    match: {status: {primary: db-2}}
    condition: Available
  - {sql: pod/db-1, query: "${{ vars.release }}"}
  - expect: mysqlcluster/db
    condition: Healthy
