apiVersion: seatrial.dev/v1
kind: Scenario
description: If one patch fails, a copy keeps the data of a deleted Secret.
extends: setup.yaml
steps:
  - apply:
      apiVersion: v1
      kind: Secret
      metadata:
        name: source
        annotations:
          replicator.v1.mittwald.de/replication-allowed: "true"
          replicator.v1.mittwald.de/replication-allowed-namespaces: "${{ ns }}"
      stringData: {colour: red}
  - apply:
      apiVersion: v1
      kind: Secret
      metadata:
        name: copy
        annotations: {replicator.v1.mittwald.de/replicate-from: "${{ ns }}/source"}
  - expect: secret/copy
    cel: has(self.data)
  - {inject: error, when: {verb: patch, resource: secrets}}
  - delete: secret/source
  - expect: secret/copy
    match: {data: null}
    within: 10s
