apiVersion: seatrial.dev/v1
kind: Scenario
description: An Upgrade to the other kind of workload removes the old one only when the new one is ready.
extends: setup/images.yaml
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: web}
      spec: {image: "slow:1"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: start}
      spec: {type: Start, apps: [web]}
  - expect: appoperation/start
    match: {status: {phase: Succeeded}}
  - mark: running
  - patch: app/web
    merge: {spec: {workload: StatefulSet}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: upgrade}
      spec: {type: Upgrade, apps: [web]}
  - order:
      - {expect: pod/web-0, condition: Ready}
      - {absent: deployment/web, cel: "!has(self.metadata.deletionTimestamp)"}
      - {expect: appoperation/upgrade, match: {status: {phase: Succeeded}}}
    since: running
