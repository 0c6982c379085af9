apiVersion: seatrial.dev/v1
kind: Scenario
description: An operation times out though nothing at all happens to wake it.
extends: setup/images.yaml
steps:
  - apply: setup/chain.yaml
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: start}
      spec: {type: Start, apps: [api], timeout: 1s}
  - expect: appoperation/start
    match: {status: {phase: TimedOut}}
  - expect: appoperation/start
    cel: timestamp(self.status.finishedAt) - timestamp(self.status.startedAt) >= duration('1s')
    match: {status: {log: [{step: Start, app: api, outcome: TimedOut}]}}
  - absent: deployment
