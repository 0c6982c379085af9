apiVersion: seatrial.dev/v1
kind: Scenario
description: On a view from before a volume grew, the operator deletes the StatefulSet to go back to the old size.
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
  - expect: pod/acid-db-0
    condition: Ready
  # Patroni would do this.
  - patch: pod/acid-db-0
    merge: {metadata: {labels: {spilo-role: master}}}
  - expect: postgresql/acid-db
    match: {status: {PostgresClusterStatus: Running}}
  - mark: small
  - patch: postgresql/acid-db
    merge: {spec: {volume: {size: 2Gi}}}
  - expect: sts/acid-db
    match: {spec: {volumeClaimTemplates: [{spec: {resources: {requests: {storage: 2Gi}}}}]}}
    as: set
  - {inject: rewind, to: small, for: 12s}
  - expect: sts/acid-db
    cel: self.metadata.uid == set.metadata.uid
    for: 12s
