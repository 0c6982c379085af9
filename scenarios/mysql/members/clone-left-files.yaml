apiVersion: seatrial.dev/v1
kind: Scenario
description: A member whose clone fails on the files that an interrupted one left gets a new volume.
extends: ../setup/invariants.yaml
tags: [slow]
timeout: 5m
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: MySQLCluster
      metadata: {name: db}
      spec: {errantPolicy: Reclone, config: {secure_file_priv: /var/lib/mysql}}
  - {expect: mysqlcluster/db, condition: Healthy, match: {status: {primary: db-0}}, within: 2m}
  - {sql: pod/db-0, query: CREATE DATABASE kept}
  - {expect: pvc/data-db-1, as: spoilt}
  - sql: pod/db-1
    query: SELECT 0 INTO OUTFILE './ibdata1.#clone'; SET GLOBAL super_read_only = OFF; CREATE DATABASE stray
  - {expect: pvc/data-db-1, cel: self.metadata.uid != spoilt.metadata.uid, within: 1m}
  - {expect: mysqlcluster/db, condition: Healthy, within: 1m}
  - {sql: pod/db-1, query: USE kept}
