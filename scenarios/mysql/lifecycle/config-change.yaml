apiVersion: seatrial.dev/v1
kind: Scenario
description: A change of configuration restarts the replicas one at a time, switches over, and restarts the old primary.
extends: ../setup/healthy.yaml
tags: [slow]
always:
  - name: one member is out at a time
    check: |
      object('mysqlcluster/db') == null || object('mysqlcluster/db').metadata.generation == 1 ||
        objects('pod').filter(pod, !has(pod.metadata.deletionTimestamp) &&
          pod.?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')).size() >= 2
steps:
  - traffic: service/db-primary
  - {expect: pod, count: 3, condition: Ready}
  - mark: before
  - patch: mysqlcluster/db
    merge: {spec: {config: {max_connections: "77"}}}
  - order:
      - absent: pod/db-2
      - absent: pod/db-1
      - {expect: mysqlcluster/db, cel: self.status.primary != 'db-0'}
      - absent: pod/db-0
      - {expect: mysqlcluster/db, condition: Healthy, match: {status: {recoveries: null}}}
    since: before
    within: 2m
  - sql: pod
    query: SELECT @@max_connections AS most
    cel: rows[0].most == 77
