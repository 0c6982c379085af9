apiVersion: seatrial.dev/v1
kind: Scenario
description: Whichever write of a Restart is the operator's last, each app is restarted once.
extends: [setup/ordered.yaml, setup/running-chain.yaml]
tags: [slow]
matrix:
  nth: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30]
steps:
  - inject: crash-after
    when: {verb: write, nth: "${{ vars.nth }}"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: restart}
      spec: {type: Restart, apps: [web, api, db]}
  - expect: appoperation/restart
    match: {status: {phase: Succeeded}}
  - {requests: controller/operator, when: {verb: create, resource: statefulsets}, since: running, min: 1, max: 1}
  - {requests: controller/operator, when: {verb: create, resource: deployments}, since: running, min: 2, max: 2}
  - {expect: app, condition: Ready, count: 3}
