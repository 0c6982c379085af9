apiVersion: seatrial.dev/v1
kind: Scenario
name: upgrade and back
extends: ../releases.yaml
steps:
  - stop: controller/copier
  - upgrade: current
  - absent: secret/a
    match: {metadata: {annotations: {signed: old}}}
  - {unchanged: all, ignore: "Secret:metadata.annotations.signed", for: 10ms}
  # The new version runs, so this has something to kill.
  - kill: controller/copier
  - upgrade: old
  - expect: secret/a
    match: {metadata: {annotations: {signed: old}}}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: upgrade in the middle of an operation
extends: ../releases.yaml
steps:
  - mark: armed
  - {upgrade: current, when: {verb: patch, name: b}}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: b, labels: {copy: "true"}}, data: {color: red}}
  - order:
      - {expect: secret/b, match: {metadata: {annotations: {signed: old}}}}
      - {expect: secret/b, cel: "!has(self.metadata.annotations.signed)"}
    since: armed
