apiVersion: seatrial.dev/v1
kind: Scenario
description: MOCO clones the primary's data to a member whose volume was emptied.
extends: moco.yaml
steps:
  - wipe: pod/moco-db-2
  - log: controller/moco
    matches: clone succeeded
    within: 3m
  - expect: mysqlcluster/db
    condition: Healthy
    within: 2m
  - sql: pod/moco-db-2
    login: {user: moco-admin, secret: moco-db, key: ADMIN_PASSWORD}
    query: SELECT state FROM performance_schema.clone_status
    cel: rows[0].state == 'Completed'
  - sql: pod/moco-db-2
    login: {user: moco-admin, secret: moco-db, key: ADMIN_PASSWORD}
    query: SHOW REPLICA STATUS
    cel: rows[0].Seconds_Behind_Source == 0
    within: 2m
