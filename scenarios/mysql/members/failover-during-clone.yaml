apiVersion: seatrial.dev/v1
kind: Scenario
description: A clone that hangs does not block the loop. Its donor is failed over, and the clone is begun again.
extends: ../setup/healthy.yaml
vars: {size: 5}
tags: [slow]
steps:
  - traffic: service/db-primary
  - partition: pod/db-4
    from: [pod/db-0]
  - wipe: pod/db-4
  - expect: event
    match: {reason: CloneStarted}
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    cel: self.status.primary in ['db-1', 'db-2', 'db-3']
    condition: Available
  - expect: event
    match: {reason: CloneFailed}
  - expect: pod/db-4
    match: {metadata: {labels: {seatrial.dev/role: replica}}}
    within: 1m
