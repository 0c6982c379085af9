apiVersion: seatrial.dev/v1
kind: Scenario
description: A member that is killed at any stage of the entrypoint's first start begins again, with a plugin's setting too.
extends: ../setup/invariants.yaml
tags: [slow]
timeout: 5m
vars: {runtime: container}
matrix:
  stage: [InnoDB initialization has ended, Starting temporary server, Stopping temporary server]
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: MySQLCluster
      metadata: {name: db}
      spec: {replicas: 1, config: {clone_max_data_bandwidth: "100"}}
  - {log: pod/db-0, matches: "${{ vars.stage }}", within: 2m}
  - kill: pod/db-0
  - {expect: mysqlcluster/db, condition: Healthy, within: 2m}
  - {sql: pod/db-0, query: CREATE DATABASE kept}
  - run: kubectl exec db-0 -- sh -c 'while [ -e /var/lib/mysql/.first-start ]; do sleep 0.1; done; rm /var/lib/mysql/mysqld-auto.cnf'
  - kill: pod/db-0
  - {sql: pod/db-0, query: USE kept; SELECT @@clone_max_data_bandwidth AS most, cel: "rows[0].most == 100", within: 1m}
