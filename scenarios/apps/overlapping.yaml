apiVersion: seatrial.dev/v1
kind: Scenario
description: Operations that share an app run in the order of their creation, whatever their names, and others run beside them.
extends: setup/images.yaml
always:
  - check: objects('appoperation').filter(o, 'web' in o.spec.apps && o.?status.?phase.orValue('') == 'Running').size() <= 1
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: web}
      spec: {image: "broken:1"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: other}
      spec: {image: "broken:1"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: z-first}
      spec: {type: Start, apps: [web]}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: m-second}
      spec: {type: Stop, apps: [web]}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: a-third}
      spec: {type: Start, apps: [web]}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: unrelated}
      spec: {type: Start, apps: [other]}
  - metric: controller/operator
    series: seatrial_apps_operations_running
    cel: value == 2
  - expect: appoperation/m-second
    cel: self.status.message.endsWith('waits for AppOperation z-first')
  - expect: appoperation/a-third
    cel: self.status.message.endsWith('waits for AppOperation m-second')
  - expect: deployment/other
  - expect: deployment/web
    as: first
  - mark: queued
  - patch: app/web
    merge: {spec: {image: "slow:1"}}
  - order:
      - {expect: pod, labels: {seatrial.dev/app: web}, condition: Ready}
      - absent: deployment/web
      - {expect: deployment/web, cel: self.metadata.uid != first.metadata.uid}
      - {expect: appoperation/a-third, match: {status: {phase: Succeeded}}}
    since: queued
  - metric: controller/operator
    series: seatrial_apps_operations_running
    cel: value == 1
  - name: deleting an operation lets the next one go
    apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: next}
      spec: {type: Stop, apps: [other]}
  - expect: appoperation/next
    match: {status: {phase: Pending}}
  - delete: appoperation/unrelated
  - expect: appoperation/next
    match: {status: {phase: Succeeded}}
  - metric: controller/operator
    series: seatrial_apps_operations_running
    cel: value == 0
