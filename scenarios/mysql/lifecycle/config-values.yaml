apiVersion: seatrial.dev/v1
kind: Scenario
description: A configuration value stays a value whatever it holds, and a setting that carries a guarantee is ignored aloud.
extends: ../setup/invariants.yaml
tags: [slow]
vars:
  awkward: "DO 'a\\\\b' /* \"; # \nmax_connections = 11\n[client]\n!include /etc/passwd */"
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: MySQLCluster
      metadata: {name: db}
      spec: {config: {"max_connections = 11\nsync_binlog": "0"}}
    rejected: a key must be the name of a mysqld option
  - apply:
      apiVersion: seatrial.dev/v1
      kind: MySQLCluster
      metadata: {name: db}
      spec:
        replicas: 1
        config: {init_connect: "${{ vars.awkward }}", loose-sync-binlog: "0"}
  - {expect: mysqlcluster/db, condition: Healthy, within: 2m}
  - sql: pod/db-0
    query: SELECT @@init_connect AS value, @@max_connections AS most, @@sync_binlog AS synced
    cel: rows[0].value == vars.awkward && rows[0].most == 151 && rows[0].synced == 1
  - expect: mysqlcluster/db
    cel: self.status.conditions.exists(c, c.reason == 'ConfigIgnored' && c.message.contains('loose-sync-binlog'))
