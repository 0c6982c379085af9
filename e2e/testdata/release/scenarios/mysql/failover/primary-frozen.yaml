apiVersion: seatrial.dev/v1
kind: Scenario
description: A frozen primary is replaced, and acknowledges nothing when it wakes.
extends: ../setup/healthy.yaml
tags: [slow]
matrix: {size: [3, 5]}
steps:
  - traffic: service/db-primary
  - freeze: pod/db-0
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
  - resume: pod/db-0
  - sql: pod/db-0
    query: SELECT @@super_read_only AND NOT @@rpl_semi_sync_source_enabled AS demoted
    cel: rows[0].demoted == 1
