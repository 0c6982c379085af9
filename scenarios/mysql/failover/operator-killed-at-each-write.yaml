apiVersion: seatrial.dev/v1
kind: Scenario
description: The operator may die before or after any write of a failover, which is still told and counted once.
extends: ../setup/healthy.yaml
tags: [slow]
matrix:
  crash: [crash-before, crash-after]
  nth: [1, 2, 3, 4, 5]
steps:
  - traffic: service/db-primary
  - inject: ${{ vars.crash }}
    when: {verb: patch, nth: "${{ vars.nth }}"}
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0' && self.status.recoveries.size() == 1
    condition: Available
  - expect: event
    match: {reason: FailoverSucceeded, involvedObject: {name: db}}
  - check: objects('event').filter(e, e.reason == 'FailoverSucceeded').size() == 1
  - metric: controller/operator
    series: seatrial_mysql_failovers_total
    labels: {name: db}
    cel: value == 1
