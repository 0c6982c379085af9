apiVersion: seatrial.dev/v1
kind: Scenario
description: A cancelled Start keeps the apps that are up, removes the one in hand and begins no more.
extends: setup/ordered.yaml
never:
  - expect: deployment/web
steps:
  - apply: setup/chain.yaml
  - patch: app/api
    merge: {spec: {image: "broken:1"}}
  - apply: setup/start.yaml
  - expect: service/api
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: queued}
      spec: {type: Stop, apps: [db], force: true}
  - expect: appoperation/queued
    match: {status: {phase: Pending}}
  - patch: appoperation/queued
    merge: {spec: {cancel: true}}
  - expect: appoperation/queued
    match: {status: {phase: Cancelled}}
  - patch: appoperation/start
    merge: {spec: {cancel: true}}
  - expect: appoperation/start
    match: {status: {phase: Cancelled}}
  - check: objects('pod').map(p, p.metadata.name) == ['db-0']
  - absent: service/api
  - expect: app/db
    condition: Ready
