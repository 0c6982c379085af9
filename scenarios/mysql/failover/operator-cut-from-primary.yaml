apiVersion: seatrial.dev/v1
kind: Scenario
description: Nothing is promoted while only the operator cannot reach the primary.
extends: ../setup/healthy.yaml
tags: [any-size, slow]
always:
  - expect: mysqlcluster/db
    cel: self.?status.?primary.orValue('db-0') == 'db-0' && !self.?status.?handover.hasValue()
steps:
  - traffic: service/db-primary
  - partition: controller/operator
    from: [pod/db-0]
  - expect: mysqlcluster/db
    match: {status: {analysis: UnreachablePrimary, members: [{name: db-0, conditions: [{type: Primary, status: Unknown}]}]}}
    condition: Available=Unknown
  - expect: pod/db-0
    match: {metadata: {labels: {seatrial.dev/role: primary}}}
    for: ${{ vars.failureTimeout }}
  - heal: all
  - expect: mysqlcluster/db
    match: {status: {analysis: NoProblem}}
    condition: Healthy
