apiVersion: seatrial.dev/v1
kind: Scenario
description: A new cluster holds every write that was acknowledged before a time between two backups, and none that began after it.
extends: ../setup/backups.yaml
tags: [slow]
steps:
  - {sql: pod/db-0, query: "INSERT INTO app.notes VALUES (1, 'before')"}
  - {sql: pod, labels: "seatrial.dev/cluster=db,seatrial.dev/role=primary", query: "${{ vars.note }}"}
  - run: ${{ vars.now }}
  - {expect: configmap/point, as: point}
  - {sql: pod/db-0, query: DROP TABLE app.notes}
  - run: kubectl create job second --from=cronjob/db
  - {expect: job/second, condition: Complete, within: 3m}
  - {log: pod, labels: job-name=second, matches: 'Taking a snapshot.*"db-[12]'}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: MySQLCluster
      metadata: {name: copy}
      spec:
        restore: {cluster: db, time: "${{ point.data.time }}", store: "${{ vars.store }}"}
  - {expect: mysqlcluster/copy, condition: Healthy, within: 3m}
  - {sql: pod, labels: seatrial.dev/cluster=copy, query: SELECT body FROM app.notes, cel: "rows == [{'body': 'before'}]"}
  - {sql: pod, labels: seatrial.dev/cluster=copy, query: "${{ vars.lost }}", cel: "rows[0].lost == 0"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: MySQLCluster
      metadata: {name: too-early}
      spec:
        restore: {cluster: db, time: "2001-01-01T00:00:00Z", store: "${{ vars.store }}"}
  - expect: mysqlcluster/too-early
    cel: self.status.conditions.exists(c, c.type == 'Restored' && c.reason == 'Failed' && c.message.contains('no backup covers 2001'))
  - absent: statefulset/too-early
