apiVersion: seatrial.dev/v1
kind: Scenario
description: A dependency outside the batch is waited for, and not started.
extends: setup/ordered.yaml
steps:
  - apply: setup/chain.yaml
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: front}
      spec: {type: Start, apps: [web, api]}
  - expect: appoperation/front
    cel: self.status.message.endsWith('api waits for App db')
  - absent: statefulset/db
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: back}
      spec: {type: Start, apps: [db]}
  - expect: appoperation/front
    match: {status: {phase: Succeeded}}
