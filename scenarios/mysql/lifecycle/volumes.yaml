apiVersion: seatrial.dev/v1
kind: Scenario
description: The claims follow spec.storage upwards, outlive the StatefulSet, and go with the cluster.
extends: ../../operator.yaml
pods:
  - {image: "mysql:*", runtime: stub}
steps:
  - apply: ../cluster.yaml
  - {expect: pvc, count: 3, match: {status: {capacity: {storage: 10Gi}}}}
  - {patch: mysqlcluster/db, merge: {spec: {storage: 20Gi, replicas: 5}}}
  - {expect: pvc, count: 5, match: {status: {capacity: {storage: 20Gi}}}}
  - {patch: mysqlcluster/db, merge: {spec: {storage: 10Gi}}, rejected: storage cannot be lowered}
  # A claim that the StatefulSet replaces begins at the size in its template.
  - stop: controller/operator
  - {delete: pvc/data-db-4, wait: false}
  - {delete: pod/db-4, grace: 0}
  - {expect: pvc/data-db-4, match: {status: {capacity: {storage: 10Gi}}}}
  - start: controller/operator
  - {expect: pvc/data-db-4, match: {status: {capacity: {storage: 20Gi}}}}
  # So an earlier release left the claims. With no pods, the StatefulSet does not let go of them by itself.
  - {expect: statefulset/db, as: set}
  - {expect: pvc/data-db-0, as: claim}
  - stop: controller/operator
  - {patch: mysqlcluster/db, subresource: status, merge: {status: {primary: db-0, size: 5}}}
  - {patch: mysqlcluster/db, merge: {spec: {offline: true}}}
  - {patch: statefulset/db, merge: {spec: {replicas: 0, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}}
  - {expect: pod, cel: has(self.metadata.deletionTimestamp)}
  - {delete: pod, grace: 0}
  - patch: pvc/data-db-0
    merge: {metadata: {ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: "${{ set.metadata.uid }}", controller: true}]}}
  - start: controller/operator
  - {expect: pvc, count: 5, cel: "self.metadata.ownerReferences.map(o, o.kind) == ['MySQLCluster']"}
  - {delete: statefulset/db, wait: false}
  - {expect: statefulset/db, cel: self.metadata.uid != set.metadata.uid}
  - {expect: pvc/data-db-0, cel: "self.metadata.uid == claim.metadata.uid && !has(self.metadata.deletionTimestamp)", for: 500ms}
  - delete: mysqlcluster/db
  - check: objects('pvc').all(claim, has(claim.metadata.deletionTimestamp))
    mayBeEmpty: true
