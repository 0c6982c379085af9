apiVersion: seatrial.dev/v1
kind: Scenario
description: A recovery is acknowledged once the cluster has been healthy for the grace period, and not while it is degraded.
extends: ../setup/healthy.yaml
tags: [slow]
vars: {ackGrace: 1s}
steps:
  - {kill: pod/db-0, down: true}
  - expect: mysqlcluster/db
    condition: PendingFailoverAck
    for: 2s
  - mark: degraded
  - start: pod/db-0
  - order:
      - {expect: mysqlcluster/db, condition: Healthy}
      - {expect: mysqlcluster/db, condition: PendingFailoverAck=False}
    since: degraded
