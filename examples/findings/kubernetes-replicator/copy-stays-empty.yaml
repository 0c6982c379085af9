apiVersion: seatrial.dev/v1
kind: Scenario
description: A copy that is emptied by a late event is taken to be up to date, and is never filled again.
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
  - expect: secret/copy
    cel: has(self.data)
  - mark: first
  - delete: secret/source
  - expect: secret/copy
    match: {data: null}
  - apply: *source
  - expect: secret/copy
    cel: has(self.data)
  - {inject: rewind, to: first, for: 4s}
  - sleep: 6s
  - settle: 3s
  - expect: secret/copy
    cel: has(self.data)
    within: 10s
