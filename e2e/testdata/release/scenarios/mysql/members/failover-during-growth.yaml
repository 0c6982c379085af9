apiVersion: seatrial.dev/v1
kind: Scenario
description: Members that are still joining neither acknowledge nor vote, so the old ones fail over by the old quorum.
extends: ../setup/healthy.yaml
tags: [slow]
pods:
  - {pod: db-4, runtime: stub}
steps:
  - traffic: service/db-primary
  - patch: mysqlcluster/db
    merge: {spec: {replicas: 5}}
  - expect: pod/db-3
    match: {metadata: {labels: {seatrial.dev/role: replica}}}
    within: 1m
  - sql: pod/db-0
    query: SHOW GLOBAL STATUS LIKE 'Rpl_semi_sync_source_clients'
    cel: rows[0].Value == '2'
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    cel: self.status.primary in ['db-1', 'db-2'] && self.status.size == 3
    condition: Available
