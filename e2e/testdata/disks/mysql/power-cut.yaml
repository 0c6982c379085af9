apiVersion: seatrial.dev/v1
kind: Scenario
description: When every server loses power, acknowledged writes survive only if each commit was synced.
extends: ../../handmade/pair.yaml
vars: {flush: 1}
steps:
  - sql: pod
    query: SET GLOBAL sync_binlog = ${{ vars.flush }}, innodb_flush_log_at_trx_commit = ${{ vars.flush }}
  - traffic: service/primary
  - sleep: 2500ms
  - power-cut: pod
  # InnoDB syncs about once a second in any case, so one cut in a few dozen finds nothing to lose.
  - sql: pod/db-0
    query: SET GLOBAL sync_binlog = ${{ vars.flush }}, innodb_flush_log_at_trx_commit = ${{ vars.flush }}, read_only = OFF
    within: 1m
  - sleep: 1500ms
  - power-cut: pod
  - sql: pod/db-0
    query: SET GLOBAL read_only = OFF
    within: 1m
