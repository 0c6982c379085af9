apiVersion: seatrial.dev/v1
kind: Scenario
description: A restore whose pod and operator are killed at each stage in turn still ends with every acknowledged write.
extends: ../setup/backups.yaml
tags: [slow]
timeout: 15m
steps:
  - {sql: pod, labels: "seatrial.dev/cluster=db,seatrial.dev/role=primary", query: "${{ vars.note }}"}
  - run: ${{ vars.now }}
  - {expect: configmap/point, as: point}
  - run: kubectl create job second --from=cronjob/db
  - {expect: job/second, condition: Complete, within: 3m}
  - stop: traffic
  - apply:
      apiVersion: seatrial.dev/v1
      kind: MySQLCluster
      metadata: {name: copy}
      spec:
        replicas: 1
        restore: {cluster: db, time: "${{ point.data.time }}", store: "${{ vars.store }}"}
  - {log: pod, labels: job-name=copy-restore, matches: 'Fetching the snapshot', within: 3m}
  - {kill: pod, labels: job-name=copy-restore}
  - kill: controller/operator
  - mark: replay
  - {log: pod, labels: job-name=copy-restore, matches: 'Replaying the log', since: replay, within: 3m}
  - {kill: pod, labels: job-name=copy-restore}
  - kill: controller/operator
  - mark: passwords
  - {log: pod, labels: job-name=copy-restore, matches: 'Setting the passwords', since: passwords, within: 3m}
  - {kill: pod, labels: job-name=copy-restore}
  - kill: controller/operator
  - mark: end
  - {log: pod, labels: job-name=copy-restore, matches: '"Restored"', since: end, within: 3m}
  - {kill: pod, labels: job-name=copy-restore}
  - kill: controller/operator
  - {expect: mysqlcluster/copy, condition: Healthy, within: 4m}
  - {sql: pod, labels: seatrial.dev/cluster=copy, query: "${{ vars.lost }}", cel: "rows[0].lost == 0"}
  - absent: job/copy-restore
