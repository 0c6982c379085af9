apiVersion: seatrial.dev/v1
kind: Scenario
description: While clustering is stopped nothing fails over. However often it is stopped and started, a cluster has one loop.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - run: |
      for value in true false true false true false true; do
        kubectl annotate --overwrite mysqlcluster/db seatrial.dev/clustering-stopped=$value
      done
    within: 1m
  - expect: mysqlcluster/db
    condition: ClusteringActive=False
  - name: no loop is left
    sql: pod
    query: SELECT id FROM information_schema.processlist WHERE user = 'seatrial_operator'
    cel: rows.size() == 0
  - name: the series are kept
    metric: controller/operator
    series: seatrial_mysql_checks_total
    cel: value > 0
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    match: {status: {primary: db-0, handover: null, analysis: DeadPrimary}}
    for: 1s
  - patch: mysqlcluster/db
    merge: {metadata: {annotations: {seatrial.dev/clustering-stopped: null}}}
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
  - {expect: mysqlcluster/db, condition: ClusteringActive}
  - name: two loops would go on ending each other's sessions
    sql: pod/db-1
    query: |
      SELECT MAX(id) INTO @before FROM information_schema.processlist WHERE user = 'seatrial_operator';
      DO SLEEP(1.2);
      SELECT id = @before AS kept FROM information_schema.processlist WHERE user = 'seatrial_operator'
    cel: rows.map(r, r.kept) == [1]
