apiVersion: seatrial.dev/v1
kind: Scenario
description: A cluster grows two members at a time under load, and waits for more acknowledgements as it does.
extends: ../setup/healthy.yaml
tags: [slow]
vars: {size: 1}
steps:
  - traffic: service/db-primary
  - mark: before
  - patch: mysqlcluster/db
    merge: {spec: {replicas: 5}}
  - order:
      - {expect: mysqlcluster/db, match: {status: {size: 3}}}
      - {expect: mysqlcluster/db, match: {status: {size: 5}}}
      - {expect: mysqlcluster/db, condition: Healthy}
    since: before
    within: 2m
  - sql: pod/db-0
    query: SELECT @@rpl_semi_sync_source_enabled AS enabled, @@rpl_semi_sync_source_wait_for_replica_count AS quorum
    cel: rows[0].enabled == 1 && rows[0].quorum == 2
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
