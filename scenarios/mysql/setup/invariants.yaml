apiVersion: seatrial.dev/v1
kind: Setup
description: The operator with shorter timers, and what must hold of every cluster at every revision.
extends: ../../operator.yaml
tags: [mysql]
vars:
  failureTimeout: 3s
  switchoverTimeout: 20s
  maxLag: 30s
  ackGrace: 10m
  passwordGrace: 10m
  # With `container`, the members run from an image whose entrypoint behaves as the stock one does.
  runtime: mysql
controllers:
  operator:
    args:
      - --mysql-interval=500ms
      - --mysql-failure-timeout=${{ vars.failureTimeout }}
      - --mysql-switchover-timeout=${{ vars.switchoverTimeout }}
      - --mysql-password-grace=${{ vars.passwordGrace }}
      - --topology-interval=500ms
      - --topology-max-lag=${{ vars.maxLag }}
      - --topology-ack-grace=${{ vars.ackGrace }}
always:
  - name: at most one pod is labelled primary
    check: objects('pod', 'seatrial.dev/cluster=db,seatrial.dev/role=primary').size() <= 1
  - name: only the recorded primary is labelled so
    check: |
      objects('pod', 'seatrial.dev/role=primary').all(pod,
        objects('mysqlcluster').all(db, db.metadata.name != pod.metadata.labels['seatrial.dev/cluster'] ||
          db.?status.?primary.orValue(pod.metadata.name) == pod.metadata.name))
  - name: an errant member has no role
    check: |
      objects('pod', 'seatrial.dev/role').all(pod,
        objects('mysqlcluster').all(db, !(pod.metadata.name in db.?status.?errant.orValue([]))))
# The stock image runs as MySQL anyway. The rule says so beforehand, which gives each run a whole core.
pods:
  - {image: mysql, runtime: "${{ vars.runtime }}"}
images:
  "mysql:*": {host: [./image/docker-entrypoint.sh, mysqld]}
