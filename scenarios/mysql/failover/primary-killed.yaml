apiVersion: seatrial.dev/v1
kind: Scenario
description: A killed primary is replaced, the failover is on record, and the old primary rejoins as a replica.
extends: ../setup/healthy.yaml
vars: {errantPolicy: Reclone}
matrix: {size: [3, 5]}
steps:
  - traffic: service/db-primary
  - mark: before
  - kill: pod/db-0
    down: true
  - order:
      - {absent: pod, labels: {seatrial.dev/role: primary}}
      - {expect: mysqlcluster/db, match: {status: {state: Failed, primary: db-0}}}
      - {expect: mysqlcluster/db, cel: self.status.primary != 'db-0'}
      - {expect: pod, labels: {seatrial.dev/role: primary}}
      - {expect: mysqlcluster/db, condition: Available, match: {status: {state: Degraded}}}
    since: before
  - expect: mysqlcluster/db
    cel: self.status.recoveries.map(r, [r.from, r.to, r.reason]) == [['db-0', self.status.primary, 'PrimaryDead']]
  - expect: event
    match: {reason: FailoverSucceeded, involvedObject: {name: db}}
  - metric: controller/operator
    series: seatrial_mysql_failovers_total
    labels: {name: db}
    cel: value == 1
  - start: pod/db-0
  - expect: mysqlcluster/db
    condition: Healthy
    within: 1m
  - expect: pod/db-0
    match: {metadata: {labels: {seatrial.dev/role: replica}}}
