apiVersion: seatrial.dev/v1
kind: Scenario
description: A new cluster gets its objects, member 0 as its primary and loss-less replication. Then the operator writes nothing.
extends: ../setup/invariants.yaml
tags: [slow]
matrix: {size: [1, 3, 5]}
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: MySQLCluster
      metadata: {name: db}
      spec: {replicas: "${{ vars.size }}", storage: 2Gi}
  - order:
      - {expect: mysqlcluster/db, match: {status: {state: Incomplete}}}
      - {expect: pod/db-0, match: {metadata: {labels: {seatrial.dev/role: primary}}}}
      - {expect: mysqlcluster/db, condition: Healthy, match: {status: {state: Healthy, primary: db-0}}}
    within: 2m
  - {expect: mysqlcluster/db, condition: Available}
  - {expect: mysqlcluster/db, condition: ClusteringActive}
  - check: |
      ['statefulset/db', 'service/db', 'service/db-primary', 'service/db-replica', 'configmap/db', 'secret/db', 'pdb/db'].all(
        ref, object(ref).metadata.ownerReferences[0].uid == object('mysqlcluster/db').metadata.uid)
  - expect: pvc
    count: ${{ vars.size }}
    match: {spec: {resources: {requests: {storage: 2Gi}}}}
  - check: objects('pod', 'seatrial.dev/cluster=db,seatrial.dev/role=replica').size() == vars.size - 1
  - sql: pod/db-0
    query: |
      SELECT @@read_only AS closed, @@gtid_mode AS gtids, @@rpl_semi_sync_source_enabled AS enabled,
        @@rpl_semi_sync_source_wait_for_replica_count AS quorum,
        @@rpl_semi_sync_source_wait_point = 'AFTER_SYNC' AND @@rpl_semi_sync_source_wait_no_replica
          AND @@rpl_semi_sync_source_timeout > 4294967295 AS lossless
    cel: |
      rows[0].closed == 0 && rows[0].gtids == 'ON' &&
        (vars.size == 1 ? rows[0].enabled == 0 : rows[0].enabled == 1 && rows[0].lossless == 1 && rows[0].quorum == vars.size / 2)
  - expect: mysqlcluster/db
    cel: |
      self.status.analysis == 'NoProblem' && self.status.members.size() == vars.size && self.status.members.all(m,
        m.conditions.filter(c, c.status != 'False').map(c, c.type + '=' + c.status) ==
          (m.name == 'db-0' ? ['Primary=True'] : ['Replicating=True', 'ReadOnly=True']))
  - metric: controller/operator
    series: seatrial_mysql_healthy
    labels: {name: db}
    cel: value == 1
  - settle: 500ms
  - mark: rest
  - sleep: 1500ms
  - requests: controller/operator
    when: {verb: write}
    since: rest
    max: 0
