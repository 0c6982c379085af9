apiVersion: seatrial.dev/v1
kind: Scenario
description: An Upgrade rolls each app only when the one below is ready at its new version.
extends: setup/running-chain.yaml
steps:
  - patch: app/db
    merge: {spec: {image: "slow:2"}}
  - patch: app/api
    merge: {spec: {image: "slow:2"}}
  - patch: app/web
    merge: {spec: {config: {THEME: dark}}}
  - name: a new spec by itself changes nothing
    expect: app
    count: 3
    match: {status: {conditions: [{type: Ready, reason: Outdated}]}}
  - expect: deployment/web
    as: old
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: upgrade}
      spec: {type: Upgrade, apps: [web, api, db]}
  - order:
      - {expect: pod/db-0, condition: Ready, match: {spec: {containers: [{image: "slow:2"}]}}}
      - {expect: deployment/api, match: {spec: {template: {spec: {containers: [{image: "slow:2"}]}}}}}
      - {expect: pod, labels: {seatrial.dev/app: api}, condition: Ready, match: {spec: {containers: [{image: "slow:2"}]}}}
      - {expect: configmap/web, match: {data: {THEME: dark}}}
      - {expect: deployment/web, cel: self.spec.template != old.spec.template}
      - {expect: appoperation/upgrade, match: {status: {phase: Succeeded}}}
    since: running
  - expect: app
    condition: Ready
    count: 3
