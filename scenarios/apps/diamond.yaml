apiVersion: seatrial.dev/v1
kind: Scenario
description: The two sides of a diamond start together, and its top waits for both.
extends: setup/ordered.yaml
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: base}
      spec: {image: "slow:1"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: left}
      spec: {image: "broken:1", dependsOn: [{name: base}]}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: right}
      spec: {image: "broken:1", dependsOn: [{name: base}]}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: top}
      spec: {image: "slow:1", dependsOn: [{name: left}, {name: right}]}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: start}
      spec: {type: Start, apps: [top, right, left, base]}
  - name: neither side waits for the other
    check: object('deployment/left') != null && object('deployment/right') != null
  - name: an app follows its spec while it starts
    patch: app/left
    merge: {spec: {image: "slow:1"}}
  - expect: appoperation/start
    cel: self.status.message.endsWith('right is not ready')
  - patch: app/right
    merge: {spec: {image: "slow:1"}}
  - expect: appoperation/start
    match: {status: {phase: Succeeded}}
  - check: object('appoperation/start').status.waves == [['base'], ['left', 'right'], ['top']]
