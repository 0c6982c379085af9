apiVersion: seatrial.dev/v1
kind: Scenario
description: The lease is lost and won again and again during a Restart, which restarts each app once.
extends: [setup/two-replicas.yaml, ../apps/setup/ordered.yaml, ../apps/setup/running-chain.yaml]
controllers:
  operator:
    args: [--lease-duration=2s, --lease-renew-deadline=1s, --lease-retry-period=100ms]
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: restart}
      spec: {type: Restart, apps: [web, api, db]}
  - chaos:
      - {inject: error, controller: operator, when: {resource: leases}, for: 1200ms}
      - {kill: controller/operator/0}
    every: 500ms
    for: 4s
  - expect: appoperation/restart
    match: {status: {phase: Succeeded}}
  - {requests: controller/operator, when: {verb: create, resource: statefulsets}, since: running, min: 1, max: 1}
  - {requests: controller/operator, when: {verb: create, resource: deployments}, since: running, min: 2, max: 2}
  - {expect: app, condition: Ready, count: 3}
