apiVersion: seatrial.dev/v1
kind: Scenario
description: An unacknowledged recovery holds off the next failover, until someone acknowledges it.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - patch: mysqlcluster/db
    merge: {spec: {failoverBlock: 1h}}
  - {expect: mysqlcluster/db, condition: PendingFailoverAck=False}
  - {kill: pod/db-0, down: true}
  - {expect: mysqlcluster/db, condition: PendingFailoverAck}
  - start: pod/db-0
  - {expect: mysqlcluster/db, condition: Healthy}
  - kill: pod
    labels: {seatrial.dev/role: primary}
    as: second
    down: true
  - expect: mysqlcluster/db
    match: {status: {state: Failed, analysis: DeadPrimary, conditions: [{type: Available, reason: FailoverBlocked}]}}
    for: 1s
  - name: the failover is ready before the annotation has been removed
    inject: delay
    when: {verb: patch, resource: mysqlclusters}
    by: 1s
  - patch: mysqlcluster/db
    merge: {metadata: {annotations: {seatrial.dev/acknowledge: "true"}}}
  - expect: mysqlcluster/db
    cel: self.status.primary != second.metadata.name
    condition: Available
  - name: the acknowledgement was for the first recovery only
    expect: mysqlcluster/db
    cel: self.status.recoveries.map(r, r.?acknowledged.orValue(false)) == [true, false]
    match: {metadata: {annotations: {seatrial.dev/acknowledge: null}}}
    condition: PendingFailoverAck
