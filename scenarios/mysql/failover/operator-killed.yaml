apiVersion: seatrial.dev/v1
kind: Scenario
description: An operator that dies in the middle of a failover leaves enough for its successor to finish it.
extends: ../setup/healthy.yaml
tags: [any-size]
steps:
  - traffic: service/db-primary
  - name: once the handover is on record
    inject: crash-after
    when: {verb: patch, resource: pods, nth: 2}
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0' && self.status.recoveries.size() == 1
    condition: Available
