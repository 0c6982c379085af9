apiVersion: seatrial.dev/v1
kind: Scenario
description: The API server refuses what makes no sense.
extends: ../operator.yaml
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: bad}
      spec: {type: Start, apps: []}
    rejected: spec.apps.*at least 1
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: bad}
      spec: {type: Explode, apps: [web]}
    rejected: spec.type.*Unsupported value
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: bad}
      spec: {type: Start, apps: [web], timeout: soon}
    rejected: spec.timeout
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: bad}
      spec: {type: Start, apps: [web], timeout: 0s}
    rejected: positive duration
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: web}
      spec: {image: "web:1", routes: [{host: shop.example.com}]}
    rejected: routes need a port
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: web}
      spec: {image: "web:1", workload: DaemonSet}
    rejected: spec.workload.*Unsupported value
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: web}
      spec: {image: "web:1", config: {"a b": c}}
    rejected: a key may hold only
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: web}
      spec: {image: "web:1", dependsOn: [{kind: Pod, name: db}]}
    rejected: kind.*Unsupported value
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: 1st}
      spec: {image: "web:1"}
    rejected: begins with a letter
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: once}
      spec: {type: Start, apps: [web]}
  - patch: appoperation/once
    merge: {spec: {type: Stop}}
    rejected: type cannot be changed
  - patch: appoperation/once
    merge: {spec: {apps: [api]}}
    rejected: apps cannot be changed
