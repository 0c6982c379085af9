apiVersion: seatrial.dev/v1
kind: Scenario
description: An annotated primary hands over without a failover, and becomes a replica.
extends: ../setup/healthy.yaml
tags: [any-size]
never:
  - expect: mysqlcluster/db
    cel: has(self.status.errant) || has(self.status.recoveries)
steps:
  - traffic: service/db-primary
  - name: a client's session
    sql: pod/db-0
    query: DO SLEEP(600); SELECT 'survived'
    background: true
    rejected: .
  - patch: pod/db-0
    merge: {metadata: {annotations: {seatrial.dev/demote: "true"}}}
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Healthy
  - expect: pod/db-0
    match: {metadata: {labels: {seatrial.dev/role: replica}, annotations: {seatrial.dev/demote: null}}}
  - {sql: pod/db-0, query: "${{ vars.held }}", cel: rows.size() == 0}
  - expect: event
    match: {reason: SwitchoverSucceeded}
  - metric: controller/operator
    series: seatrial_mysql_switchovers_total
    cel: value == 1
