apiVersion: seatrial.dev/v1
kind: Scenario
description: A replica that lags leaves the replicas' Service until it has caught up.
extends: ../setup/healthy.yaml
tags: [slow]
vars: {maxLag: 2s}
steps:
  - {sql: pod/db-1, query: "${{ vars.hold }}", background: true}
  - {sql: pod/db-1, query: "${{ vars.held }}", cel: rows.size() == 1}
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'late')
  - expect: mysqlcluster/db
    match: {status: {members: [{name: db-1, conditions: [{type: Lagged, status: "True"}]}]}}
  - expect: endpoints/db-replica
    cel: self.subsets[0].addresses.map(a, a.targetRef.name) == ['db-2']
  - {sql: pod/db-1, query: "${{ vars.release }}"}
  - expect: endpoints/db-replica
    cel: self.subsets[0].addresses.size() == 2
  - expect: mysqlcluster/db
    match: {status: {members: [{name: db-1, conditions: [{type: Lagged, status: "False"}]}]}}
