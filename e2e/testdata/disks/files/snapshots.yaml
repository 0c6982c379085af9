apiVersion: seatrial.dev/v1
kind: Scenario
description: A claim made from a snapshot has the files of that moment, and one made from a claim those of its own.
extends: ../container.yaml
volumes: {snapshots: true}
steps:
  - run: kubectl exec store -- sh -c 'mkdir -m 700 own && echo first > own/value && ln -s own link'
  - name: a claim waits for its snapshot
    apply:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: restored}
        spec:
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: 4Mi}}
          dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: backup}
      - {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, metadata: {name: stray}, spec: {source: {persistentVolumeClaimName: missing}}}
  - run: until kubectl get events --field-selector reason=ProvisioningFailed,involvedObject.name=restored -o name | grep .; do sleep 0.05; done
  - {expect: volumesnapshot/stray, cel: "!self.status.readyToUse && self.status.error.message.contains('missing')"}
  - apply:
      apiVersion: snapshot.storage.k8s.io/v1
      kind: VolumeSnapshot
      metadata: {name: backup}
      spec: {source: {persistentVolumeClaimName: data}}
  - {expect: volumesnapshot/backup, match: {status: {readyToUse: true, restoreSize: 4Mi}}}
  - {expect: volumesnapshotcontent, count: 1, match: {spec: {volumeSnapshotRef: {name: backup}}, status: {readyToUse: true}}}
  - run: kubectl exec store -- sh -c 'echo second > own/value'
  - apply:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: cloned}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 4Mi}}, dataSource: {kind: PersistentVolumeClaim, name: data}}
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: too-small}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}, dataSource: {kind: PersistentVolumeClaim, name: data}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: reader}
        spec:
          securityContext: {runAsUser: 1000}
          containers:
            - {name: main, image: store.invalid/store, command: [sleep, "300"], volumeMounts: [{name: restored, mountPath: /restored}, {name: cloned, mountPath: /cloned}]}
          volumes:
            - {name: restored, persistentVolumeClaim: {claimName: restored}}
            - {name: cloned, persistentVolumeClaim: {claimName: cloned}}
  - {expect: pod/reader, condition: Ready}
  - run: until kubectl get events --field-selector reason=ProvisioningFailed,involvedObject.name=too-small -o name | grep .; do sleep 0.05; done
  - delete: volumesnapshot/backup
  - absent: volumesnapshotcontent
  - run: kubectl exec reader -- sh -exc 'test "$(cat /restored/link/value /cloned/link/value | xargs)" = "first second"'
