apiVersion: seatrial.dev/v1
kind: Scenario
description: Settings that someone has changed on a server are put back.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - sql: pod/db-0
    query: SET GLOBAL rpl_semi_sync_source_timeout = 1000
  - sql: pod/db-1
    query: SET GLOBAL read_only = OFF, GLOBAL rpl_semi_sync_source_enabled = ON
  - sql: pod/db-2
    query: STOP REPLICA; RESET REPLICA ALL
  - sql: pod/db-0
    query: SELECT @@rpl_semi_sync_source_timeout > 4294967295 AS patient
    cel: rows[0].patient == 1
  - sql: pod/db-1
    query: SELECT @@super_read_only AND NOT @@rpl_semi_sync_source_enabled AS quiet
    cel: rows[0].quiet == 1
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'replicated')
  - sql: pod
    query: SELECT id FROM app.notes
    cel: rows.size() == 1
