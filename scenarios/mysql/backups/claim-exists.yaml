apiVersion: seatrial.dev/v1
kind: Scenario
description: Nothing is restored while any member has a claim from before, whose data would win over the backup's.
extends: ../../operator.yaml
pods:
  - {image: "*", runtime: stub}
steps:
  - apply:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data-db-2, labels: {seatrial.dev/cluster: db}}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: MySQLCluster
      metadata: {name: db}
      spec: {restore: {cluster: db, store: {claimName: backups}}}
  - {expect: mysqlcluster/db, match: {status: {conditions: [{type: Restored, reason: ClaimExists}]}}}
  - absent: job/db-restore
  - {delete: pvc/data-db-2, wait: false}
  - expect: job/db-restore
  - absent: statefulset/db
