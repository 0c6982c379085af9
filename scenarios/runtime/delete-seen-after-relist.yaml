apiVersion: seatrial.dev/v1
kind: Scenario
description: A deletion that the watch never showed is acted on once the informer has listed again.
extends: setup/two-replicas.yaml
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: web}
      spec: {image: "broken:1"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: start}
      spec: {type: Start, apps: [web]}
  - expect: deployment/web
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: stop}
      spec: {type: Stop, apps: [web]}
  - expect: appoperation/stop
    match: {status: {phase: Pending}}
  - settle: 200ms
  - name: blind
    inject: skip
    when: {resource: appoperations}
  - delete: appoperation/start
  - heal: blind
  - expect: appoperation/stop
    match: {status: {phase: Succeeded}}
