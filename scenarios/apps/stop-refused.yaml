apiVersion: seatrial.dev/v1
kind: Scenario
description: An app that a running one depends on is stopped only by force.
extends: setup/running-chain.yaml
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: refused}
      spec: {type: Stop, apps: [db, api]}
  - expect: appoperation/refused
    match: {status: {phase: Failed}}
  - expect: appoperation/refused
    cel: self.status.message.endsWith('web is running and depends on api; stop it too, or set force')
  - requests: controller/operator
    when: {verb: delete}
    since: running
    max: 0
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: forced}
      spec: {type: Stop, apps: [api], force: true}
  - expect: appoperation/forced
    match: {status: {phase: Succeeded}}
  - absent: deployment/api
  - name: a dependent that is stopped is no obstacle
    apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: allowed}
      spec: {type: Stop, apps: [db]}
  - expect: appoperation/allowed
    match: {status: {phase: Succeeded}}
  - absent: statefulset/db
  - expect: app/web
    condition: Ready
