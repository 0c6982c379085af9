apiVersion: seatrial.dev/v1
kind: Scenario
description: A primary that restarts without a failover boots read-only, and has semi-sync on and a replica behind it before its first write.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - traffic: service/db-primary
  - stop: controller/operator
  - kill: pod/db-0
  - sql: pod/db-0
    query: SELECT @@super_read_only AND @@offline_mode AS closed
    cel: rows[0].closed == 1
  - kill: pod
    labels: {seatrial.dev/role: replica}
    down: true
  - start: controller/operator
  - expect: mysqlcluster/db
    condition: Available=False
    for: 1s
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'refused')
    rejected: super-read-only
  - start: pod/db-1
  - expect: mysqlcluster/db
    match: {status: {primary: db-0, recoveries: null}}
    condition: Available
  - sql: pod/db-0
    query: SHOW GLOBAL STATUS WHERE variable_name IN ('Rpl_semi_sync_source_no_tx', 'Rpl_semi_sync_source_status')
    cel: rows.map(r, r.Value) == ['0', 'ON']
