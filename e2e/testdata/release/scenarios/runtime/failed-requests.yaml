apiVersion: seatrial.dev/v1
kind: Scenario
description: A request that fails, or whose reply is lost, is tried again though no event calls for it.
extends: [../apps/setup/ordered.yaml]
steps:
  - apply: {apiVersion: seatrial.dev/v1, kind: App, metadata: {name: idle}, spec: {image: "slow:1", port: 80}}
  - name: the caches are full, so no informer's list uses up a fault
    expect: app/idle
    condition: Ready=False
  - {inject: error, when: {verb: list, resource: apps}, times: 3}
  - {inject: error, when: {verb: create, resource: statefulsets}, times: 3}
  - {inject: lose-reply, when: {verb: create, resource: deployments}, times: 2}
  - {inject: lose-reply, when: {verb: update, resource: appoperations/status, nth: 2}, times: 2}
  - {inject: error, code: 409, when: {verb: patch, resource: apps/status}, times: 2}
  - apply: ../apps/setup/chain.yaml
  - apply: ../apps/setup/start.yaml
  - expect: appoperation/start
    match: {status: {phase: Succeeded}}
  - check: object('appoperation/start').status.log.map(e, e.app) == ['db', 'api', 'web']
  - metric: controller/operator
    series: seatrial_dispatch_item_failures_total
    labels: {dispatcher: apps}
    cel: value >= 10
