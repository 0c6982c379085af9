apiVersion: seatrial.dev/v1
kind: Scenario
description: A postgresql is created, changed, changed back, deleted and created again.
extends: setup.yaml
steps:
  - apply: &cluster
      apiVersion: acid.zalan.do/v1
      kind: postgresql
      metadata: {name: acid-db}
      spec:
        teamId: acid
        numberOfInstances: 1
        volume: {size: 1Gi}
        postgresql: {version: "18"}
  - &started
    expect: pod/acid-db-0
    condition: Ready
  # Patroni would do this.
  - &elected
    patch: pod/acid-db-0
    merge: {metadata: {labels: {spilo-role: master}}}
  - &running
    expect: postgresql/acid-db
    match: {status: {PostgresClusterStatus: Running}}
  - patch: postgresql/acid-db
    merge: {spec: {volume: {size: 2Gi}, enableLogicalBackup: true, enableMasterLoadBalancer: true}}
  - expect: cronjob/logical-backup-acid-db
  - *running
  - patch: postgresql/acid-db
    merge: {spec: {enableLogicalBackup: false, enableMasterLoadBalancer: false}}
  - absent: cronjob/logical-backup-acid-db
  - *running
  - delete: postgresql/acid-db
  - absent: pod/acid-db-0
  - settle: 500ms
  - apply: *cluster
  - *started
  - *elected
  - *running
