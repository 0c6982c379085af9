apiVersion: seatrial.dev/v1
kind: Setup
description: A healthy cluster `db`, led by db-0, whose members all have the empty table app.notes.
extends: invariants.yaml
vars:
  size: 3
  errantPolicy: Quarantine
  # Run in the background on a replica, `hold` stalls its applier at the next write to
  # app.notes while its receiver goes on. `held` finds that session, and `release` ends it.
  # The operator ends a client that holds it up, so a hold that is to last logs in as `spared`.
  spared: {user: seatrial_monitor, secret: db, key: monitor-password}
  hold: LOCK TABLES app.notes READ; DO SLEEP(600)
  held: SELECT id FROM information_schema.processlist WHERE info = 'DO SLEEP(600)'
  release: SELECT id INTO @holder FROM information_schema.processlist WHERE info = 'DO SLEEP(600)'; KILL @holder
  waiting: SELECT variable_value > 0 AS waiting FROM performance_schema.global_status WHERE variable_name = 'Rpl_semi_sync_source_wait_sessions'
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: MySQLCluster
      metadata: {name: db}
      spec:
        replicas: ${{ vars.size }}
        errantPolicy: ${{ vars.errantPolicy }}
  - expect: mysqlcluster/db
    condition: Healthy
    match: {status: {primary: db-0}}
    within: 2m
  - sql: pod/db-0
    query: CREATE DATABASE app; CREATE TABLE app.notes (id INT PRIMARY KEY, body TEXT); GRANT SELECT, LOCK TABLES ON app.* TO seatrial_monitor
  - sql: pod
    query: SELECT id FROM app.notes
    cel: rows.size() == 0
