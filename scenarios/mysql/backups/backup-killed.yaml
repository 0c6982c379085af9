apiVersion: seatrial.dev/v1
kind: Scenario
description: Whoever is killed at whichever stage of a backup, the next try succeeds and no time is lost between the backups.
extends: ../setup/backups.yaml
tags: [slow]
timeout: 15m
matrix:
  party: [job, replica, primary]
steps:
  - run: kubectl create job start --from=cronjob/db
  - {log: pod, labels: job-name=start, matches: InnoDB initialization has started, within: 2m}
  - {kill: pod, labels: "${{ vars.party == 'job' ? 'job-name=start' : 'seatrial.dev/role=' + vars.party }}"}
  - kill: controller/operator
  - {expect: job/start, condition: Complete, within: 3m}
  - {expect: mysqlcluster/db, condition: Healthy, within: 2m}
  - run: kubectl create job snapshot --from=cronjob/db
  - {log: pod, labels: job-name=snapshot, matches: Taking a snapshot, within: 2m}
  - {kill: pod, labels: "${{ vars.party == 'job' ? 'job-name=snapshot' : 'seatrial.dev/role=' + vars.party }}"}
  - kill: controller/operator
  - {expect: job/snapshot, condition: Complete, within: 3m}
  - {expect: mysqlcluster/db, condition: Healthy, within: 2m}
  - run: kubectl create job log --from=cronjob/db
  - {log: pod, labels: job-name=log, matches: Copying the log, within: 2m}
  - {kill: pod, labels: "${{ vars.party == 'job' ? 'job-name=log' : 'seatrial.dev/role=' + vars.party }}"}
  - kill: controller/operator
  - {expect: job/log, condition: Complete, within: 3m}
  - {expect: mysqlcluster/db, condition: Healthy, within: 2m}
  - {sql: pod, labels: "seatrial.dev/cluster=db,seatrial.dev/role=primary", query: "${{ vars.note }}"}
  - run: ${{ vars.now }}
  - {expect: configmap/point, as: point}
  - run: kubectl create job store --from=cronjob/db
  - {log: pod, labels: job-name=store, matches: Storing the backup, within: 2m}
  - {kill: pod, labels: "${{ vars.party == 'job' ? 'job-name=store' : 'seatrial.dev/role=' + vars.party }}"}
  - kill: controller/operator
  - {expect: job/store, condition: Complete, within: 3m}
  - {expect: mysqlcluster/db, condition: Healthy, within: 2m}
  - run: kubectl create job prune --from=cronjob/db
  - {log: pod, labels: job-name=prune, matches: Removing old backups, within: 2m}
  - {kill: pod, labels: "${{ vars.party == 'job' ? 'job-name=prune' : 'seatrial.dev/role=' + vars.party }}"}
  - kill: controller/operator
  - {expect: job/prune, condition: Complete, within: 3m}
  - {expect: mysqlcluster/db, condition: Healthy, within: 2m}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: MySQLCluster
      metadata: {name: copy}
      spec:
        replicas: 1
        restore: {cluster: db, time: "${{ point.data.time }}", store: "${{ vars.store }}"}
  - {expect: mysqlcluster/copy, condition: Healthy, within: 3m}
  - {sql: pod, labels: seatrial.dev/cluster=copy, query: "${{ vars.lost }}", cel: "rows[0].lost == 0"}
