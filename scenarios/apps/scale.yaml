apiVersion: seatrial.dev/v1
kind: Scenario
description: Scale changes the number of pods and nothing else, and ends when they have come or gone.
extends: setup/images.yaml
never:
  - expect: pod
    match: {spec: {containers: [{image: "slow:2"}]}}
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: web}
      spec: {image: "slow:1"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: too-early}
      spec: {type: Scale, apps: [web]}
  - expect: appoperation/too-early
    match: {status: {phase: Failed}}
  - expect: appoperation/too-early
    cel: self.status.message.endsWith('web has not been started')
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: start}
      spec: {type: Start, apps: [web]}
  - expect: appoperation/start
    match: {status: {phase: Succeeded}}
  - patch: app/web
    merge: {spec: {replicas: 3, image: "slow:2"}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: up}
      spec: {type: Scale, apps: [web]}
  - order:
      - {expect: pod, condition: Ready, count: 3}
      - {expect: appoperation/up, match: {status: {phase: Succeeded}}}
  - mark: three
  - patch: app/web
    merge: {spec: {replicas: 1}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: down}
      spec: {type: Scale, apps: [web]}
  - order:
      - {expect: pod, count: 1}
      - {expect: appoperation/down, match: {status: {phase: Succeeded}}}
    since: three
