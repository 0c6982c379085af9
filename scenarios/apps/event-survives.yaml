apiVersion: seatrial.dev/v1
kind: Scenario
description: An operation's last phase has its Event, though the operator dies between storing the phase and telling of it.
extends: ../operator.yaml
tags: [slow]
steps:
  - apply: {apiVersion: seatrial.dev/v1, kind: App, metadata: {name: web}, spec: {image: "web:1"}}
  - {inject: crash-before, when: {verb: create, resource: events, name: "*.succeeded"}}
  - apply: {apiVersion: seatrial.dev/v1, kind: AppOperation, metadata: {name: start}, spec: {type: Start, apps: [web]}}
  - {expect: appoperation/start, match: {status: {phase: Succeeded}}}
  - check: objects('event').filter(e, e.involvedObject.kind == 'AppOperation').map(e, e.reason).sort() == ['Running', 'Succeeded']
    within: 20s
