apiVersion: seatrial.dev/v1
kind: Scenario
description: The operator is killed in each wave of a Restart, down and up, and each app is restarted once, in order.
extends: [setup/ordered.yaml, setup/running-chain.yaml]
steps:
  - {inject: crash-after, when: {verb: delete, resource: deployments, name: web}}
  - {inject: crash-after, when: {verb: delete, resource: deployments, name: api}}
  - {inject: crash-after, when: {verb: delete, resource: statefulsets, name: db}}
  - {inject: crash-after, when: {verb: create, resource: statefulsets, name: db}}
  - {inject: crash-after, when: {verb: create, resource: deployments, name: api}}
  - {inject: crash-after, when: {verb: create, resource: deployments, name: web}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: restart}
      spec: {type: Restart, apps: [web, api, db]}
  - expect: appoperation/restart
    match: {status: {phase: Succeeded}}
    within: 1m
  - {requests: controller/operator, when: {verb: create, resource: statefulsets}, since: running, min: 1, max: 1}
  - {requests: controller/operator, when: {verb: create, resource: deployments}, since: running, min: 2, max: 2}
  - {expect: app, condition: Ready, count: 3}
