apiVersion: seatrial.dev/v1
kind: Scenario
description: A chain starts from its far end, and each app gets its config, workload, Service and Ingress in that order.
extends: setup/ordered.yaml
steps:
  - apply: setup/chain.yaml
  - name: an App by itself starts nothing
    expect: app
    count: 3
    match: {status: {conditions: [{type: Ready, reason: Stopped}]}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: start}
      spec: {type: Start, apps: [web, db, api, web]}
  - order:
      - expect: statefulset/db
      - {expect: pod/db-0, condition: Ready}
      - expect: configmap/api
      - expect: deployment/api
      - {expect: app/api, condition: Ready}
      - expect: configmap/web
      - expect: deployment/web
      - expect: service/web
      - expect: ingress/web
  - order:
      - {expect: pod, labels: {seatrial.dev/app: web}, condition: Ready, count: 2}
      - {expect: appoperation/start, match: {status: {phase: Succeeded}}}
  - expect: appoperation/start
    cel: |
      self.status.waves == [['db'], ['api'], ['web']] &&
      self.status.log.map(e, e.step + ' ' + e.app + ' ' + e.outcome) ==
        ['Start db Succeeded', 'Start api Succeeded', 'Start web Succeeded']
  - expect: configmap/api
    match: {data: {DATABASE: db}}
  - expect: ingress/web
    match:
      spec:
        rules:
          - host: shop.example.com
            http: {paths: [{path: /, backend: {service: {name: web, port: {number: 80}}}}]}
  - expect: event
    match: {reason: Succeeded, involvedObject: {kind: AppOperation, name: start}}
  - metric: controller/operator
    series: seatrial_apps_operations_finished_total
    labels: {type: Start, phase: Succeeded}
    cel: value == 1
  - {expect: app, condition: Ready, count: 3}
  - settle: 200ms
  - mark: started
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: again}
      spec: {type: Start, apps: [web, api, db]}
  - expect: appoperation/again
    match: {status: {phase: Succeeded}}
  - name: starting what runs changes nothing
    requests: controller/operator
    when: {verb: write, name: "[dw]*"}
    since: started
    max: 0
