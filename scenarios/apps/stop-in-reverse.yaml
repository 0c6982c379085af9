apiVersion: seatrial.dev/v1
kind: Scenario
description: With pods that are slow to end, each wave is gone before the next begins.
extends: [setup/ordered.yaml, setup/running-chain.yaml]
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: stop}
      spec: {type: Stop, apps: [db, api, web]}
  - order:
      - absent: ingress/web
      - absent: service/web
      - {absent: pod, labels: {seatrial.dev/app: web}}
      - absent: configmap/web
      - absent: service/api
      - {absent: pod, labels: {seatrial.dev/app: api}}
      - absent: configmap/api
      - absent: service/db
      - absent: pod/db-0
      - {expect: appoperation/stop, match: {status: {phase: Succeeded}}}
    since: running
  - check: objects('deployment').size() + objects('statefulset').size() == 0
  - check: object('appoperation/stop').status.waves == [['web'], ['api'], ['db']]
