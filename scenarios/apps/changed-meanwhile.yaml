apiVersion: seatrial.dev/v1
kind: Scenario
description: A dependency whose spec changes after its own wave is rolled again before its dependent begins.
extends: setup/images.yaml
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: db}
      spec: {image: "slow:1"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: cache}
      spec: {image: "broken:1"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: web}
      spec: {image: "slow:1", dependsOn: [{name: db}, {name: cache}]}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: start}
      spec: {type: Start, apps: [db, cache, web]}
  - expect: appoperation/start
    match: {status: {log: [{app: db, outcome: Succeeded}]}}
  - patch: app/db
    merge: {spec: {image: "slow:2"}}
  - patch: app/cache
    merge: {spec: {image: "slow:1"}}
  - order:
      - {expect: pod, condition: Ready, match: {spec: {containers: [{image: "slow:2"}]}}}
      - expect: deployment/web
      - {expect: appoperation/start, match: {status: {phase: Succeeded}}}
