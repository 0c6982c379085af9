apiVersion: seatrial.dev/v1
kind: Scenario
description: A replica that needs what the primary has purged is cloned.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - kill: pod/db-1
    down: true
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'purged'); FLUSH BINARY LOGS
  - sql: pod/db-0
    query: PURGE BINARY LOGS BEFORE '2099-01-01'; SELECT @@gtid_purged = @@gtid_executed AS purged
    cel: rows[0].purged == 1
  - start: pod/db-1
  - {expect: event, match: {reason: CloneSucceeded}, within: 1m}
  - sql: pod/db-1
    query: SELECT id FROM app.notes
    cel: rows.size() == 1
  - {expect: mysqlcluster/db, condition: Healthy}
