apiVersion: seatrial.dev/v1
kind: Scenario
description: An app that no longer depends on another is upgraded without waiting for it.
extends: setup/running-chain.yaml
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: stop}
      spec: {type: Stop, apps: [api], force: true}
  - expect: appoperation/stop
    match: {status: {phase: Succeeded}}
  - patch: app/web
    merge: {spec: {image: "slow:2", dependsOn: null}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: upgrade}
      spec: {type: Upgrade, apps: [web]}
  - expect: appoperation/upgrade
    match: {status: {phase: Succeeded}}
  - expect: pod
    labels: {seatrial.dev/app: web}
    condition: Ready
    match: {spec: {containers: [{image: "slow:2"}]}}
    count: 2
  - absent: deployment/api
