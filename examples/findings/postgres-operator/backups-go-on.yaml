apiVersion: seatrial.dev/v1
kind: Scenario
description: Logical backups that are turned off while the operator is down go on.
extends: setup.yaml
steps:
  - apply:
      apiVersion: acid.zalan.do/v1
      kind: postgresql
      metadata: {name: acid-db}
      spec:
        teamId: acid
        numberOfInstances: 1
        volume: {size: 1Gi}
        postgresql: {version: "18"}
        enableLogicalBackup: true
  - expect: pod/acid-db-0
    condition: Ready
  # Patroni would do this.
  - patch: pod/acid-db-0
    merge: {metadata: {labels: {spilo-role: master}}}
  - expect: cronjob/logical-backup-acid-db
  - {kill: controller/operator, down: 2s}
  - patch: postgresql/acid-db
    merge: {spec: {enableLogicalBackup: false}}
  - absent: cronjob/logical-backup-acid-db
    within: 20s
