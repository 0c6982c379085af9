apiVersion: seatrial.dev/v1
kind: Scenario
description: A dependency that is ready only in a cache that lags does not let its dependent begin.
extends: setup/images.yaml
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: db}
      spec: {image: "db:1", workload: StatefulSet}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: web}
      spec: {image: "web:1", dependsOn: [{name: db}]}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: db}
      spec: {type: Start, apps: [db]}
  - expect: appoperation/db
    match: {status: {phase: Succeeded}}
  - name: lag
    inject: lag
    when: {resource: statefulsets}
  - name: illness
    unready: pod/db-0
  - expect: statefulset/db
    cel: self.status.?readyReplicas.orValue(0) == 0
  - mark: ill
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: web}
      spec: {type: Start, apps: [web]}
  - expect: appoperation/web
    cel: self.status.message.endsWith('web waits for App db')
  - heal: illness
  - heal: lag
  - order:
      - {expect: pod/db-0, condition: Ready}
      - expect: deployment/web
      - {expect: appoperation/web, match: {status: {phase: Succeeded}}}
    since: ill
