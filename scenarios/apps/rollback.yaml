apiVersion: seatrial.dev/v1
kind: Scenario
description: An Upgrade that does not get ready goes back to the last good release, and its dependents are left alone.
extends: setup/images.yaml
matrix:
  workload: [Deployment, StatefulSet]
never:
  - expect: pod
    match: {spec: {containers: [{image: "web:2"}]}}
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: api}
      spec: {image: "api:1", workload: "${{ vars.workload }}", replicas: 2, config: {MODE: old}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: web}
      spec: {image: "web:1", dependsOn: [{name: api}]}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: start}
      spec: {type: Start, apps: [api, web]}
  - expect: appoperation/start
    match: {status: {phase: Succeeded}}
  - patch: app/api
    merge: {spec: {image: "broken:2", port: 80, config: {MODE: new}}}
  - patch: app/web
    merge: {spec: {image: "web:2"}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: upgrade}
      spec: {type: Upgrade, apps: [api, web]}
  - expect: pod
    match: {spec: {containers: [{image: "broken:2"}]}}
  - expect: service/api
  - mark: stuck
  - name: its time runs out now
    patch: appoperation/upgrade
    merge: {spec: {timeout: 1ms}}
  - order:
      - {expect: configmap/api, match: {data: {MODE: old}}}
      - {expect: "${{ vars.workload }}/api", match: {spec: {template: {spec: {containers: [{image: "api:1"}]}}}}}
      - absent: service/api
      - {expect: appoperation/upgrade, match: {status: {phase: TimedOut, log: [{step: Undo, app: api, outcome: Succeeded}]}}}
    since: stuck
  - expect: pod
    labels: {seatrial.dev/app: api}
    condition: Ready
    count: 2
  - absent: pod
    match: {spec: {containers: [{image: "broken:2"}]}}
