apiVersion: seatrial.dev/v1
kind: Scenario
name: an upgrade that changes an object
extends: ../releases.yaml
steps:
  - upgrade: current
  - {expect: secret/a, cel: "!has(self.metadata.annotations.signed)"}
  - {unchanged: all, for: 10ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: nothing to stay unchanged
extends: ../releases.yaml
steps:
  - mark: m
  - {no-restart: pod, since: m, for: 10ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: a container that starts again
steps:
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: main, image: nginx}]}}
  - {expect: pod/p, condition: Ready}
  - mark: m
  - kill: pod/p
  - {expect: pod/p, match: {status: {containerStatuses: [{restartCount: 1}]}}}
  - {no-restart: pod, since: m, for: 10ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: a new version that does not start
extends: ../releases.yaml
versions:
  broken:
    controllers: {copier: {command: [sh, -c, "echo no such flag; exit 2"]}}
steps:
  - upgrade: broken
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: no way back from a new storage version
crds: ../gizmos-v2.yaml
versions: {old: {crds: ../gizmos.yaml}}
startAt: old
steps:
  - apply: {apiVersion: example.com/v1, kind: Gizmo, metadata: {name: g}}
  - upgrade: current
  - {unchanged: all, for: 1ms}
  - apply:
      - {apiVersion: example.com/v1, kind: Gizmo, metadata: {name: g}, size: 1}
      - {apiVersion: example.com/v1, kind: Gear, metadata: {name: g}}
  - {expect: gizmo/g, match: {apiVersion: example.com/v2, size: 1}}
  - upgrade: old
