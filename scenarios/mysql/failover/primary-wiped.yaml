apiVersion: seatrial.dev/v1
kind: Scenario
description: A primary that comes back empty is replaced and cloned, and makes nobody errant.
extends: ../setup/healthy.yaml
tags: [slow]
matrix: {size: [3, 5]}
never:
  - expect: mysqlcluster/db
    cel: has(self.status.errant)
steps:
  - traffic: service/db-primary
  - name: so that the operator finds it running, and empty
    stop: controller/operator
  - wipe: pod/db-0
  - sql: pod/db-0
    query: SELECT @@gtid_executed AS executed
    cel: rows[0].executed == ''
  - start: controller/operator
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0' && self.status.recoveries[0].reason == 'PrimaryEmptied'
    condition: Healthy
    within: 1m
