apiVersion: seatrial.dev/v1
kind: Scenario
description: ApplyConfig syncs the ConfigMap of every app that it lists, after which they count as up to date.
extends: setup/running-chain.yaml
always:
  - expect: deployment/web
    match: {metadata: {generation: 1}}
steps:
  - patch: app/db
    merge: {spec: {config: {SIZE: large}}}
  - patch: app/api
    merge: {spec: {config: null}}
  - patch: app/web
    merge: {spec: {config: {API: null, THEME: dark}}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: config}
      spec: {type: ApplyConfig, apps: [web, api, db]}
  - expect: appoperation/config
    match: {status: {phase: Succeeded}}
  - expect: configmap/db
    match: {data: {SIZE: large}}
  - absent: configmap/api
  - expect: configmap/web
    match: {data: {API: null, THEME: dark}}
  - expect: app
    condition: Ready
    count: 3
