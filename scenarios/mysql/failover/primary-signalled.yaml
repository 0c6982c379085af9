apiVersion: seatrial.dev/v1
kind: Scenario
description: A primary that gets SIGTERM out of the operator's reach does not acknowledge the commits that were waiting.
extends: ../setup/healthy.yaml
tags: [slow]
timeout: 5m
vars: {errantPolicy: Reclone, runtime: container}
steps:
  - traffic: service/db-primary
  - {partition: pod/db-0, from: [controller/operator]}
  - {kill: pod, labels: seatrial.dev/role=replica, down: true}
  - sql: pod/db-0
    query: SHOW GLOBAL STATUS WHERE variable_name IN ('Rpl_semi_sync_source_clients', 'Rpl_semi_sync_source_wait_sessions')
    cel: rows[0].Value == '0' && rows[1].Value != '0'
  - stop: pod/db-0
  - start: pod/db-1
  - start: pod/db-2
  - {expect: mysqlcluster/db, condition: Available, cel: self.status.primary != 'db-0', within: 1m}
