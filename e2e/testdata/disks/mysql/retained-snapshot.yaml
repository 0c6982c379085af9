apiVersion: seatrial.dev/v1
kind: Scenario
description: A snapshot of a server under traffic is one that it recovers from, also by way of a retained content.
extends: ../../handmade/pair.yaml
volumes: {snapshots: true}
steps:
  - traffic: service/primary
  - apply:
      - {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotClass, metadata: {name: keep}, driver: example.com, deletionPolicy: Retain}
      - {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, metadata: {name: first}, spec: {volumeSnapshotClassName: keep, source: {persistentVolumeClaimName: data-db-0}}}
  - {expect: volumesnapshot/first, match: {status: {readyToUse: true}}}
  - {expect: volumesnapshotcontent, as: kept}
  - stop: traffic
  - delete: volumesnapshot/first
  - apply:
      - apiVersion: snapshot.storage.k8s.io/v1
        kind: VolumeSnapshotContent
        metadata: {name: imported}
        spec:
          {driver: example.com, deletionPolicy: Delete, source: {snapshotHandle: "${{ kept.status.snapshotHandle }}"}, volumeSnapshotRef: {namespace: "${{ ns }}", name: second}}
      - {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, metadata: {name: second}, spec: {source: {volumeSnapshotContentName: imported}}}
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: restored}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: second}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: restored}
        spec:
          containers:
            - {name: mysql, image: "mysql:8.4", env: [{name: MYSQL_ROOT_PASSWORD, value: secret}], volumeMounts: [{name: data, mountPath: /var/lib/mysql}]}
          volumes: [{name: data, persistentVolumeClaim: {claimName: restored}}]
  - sql: pod/restored
    query: SELECT COUNT(*) AS n FROM seatrial_traffic.rows_1
    cel: rows[0].n > 0
    within: 1m
