apiVersion: seatrial.dev/v1
kind: Scenario
description: A Secret that another one copies is created, changed, deleted and created again.
extends: setup.yaml
steps:
  - apply: &source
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
  - &copied
    check: object('secret/copy').data == object('secret/source').data
  - patch: secret/source
    merge: {stringData: {colour: blue}}
  - *copied
  - delete: secret/source
  - expect: secret/copy
    match: {data: null}
  - apply: *source
  - *copied
