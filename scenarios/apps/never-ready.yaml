apiVersion: seatrial.dev/v1
kind: Scenario
description: A Start whose dependency never gets ready starts no dependent, and removes what it created and nothing else.
extends: setup/ordered.yaml
never:
  - expect: deployment/web
steps:
  - apply: setup/chain.yaml
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: cache}
      spec: {image: "slow:1"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: queue}
      spec: {image: "slow:1"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: worker}
      spec: {image: "slow:1", dependsOn: [{name: queue}]}
  - patch: app/api
    merge: {spec: {image: "broken:1"}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: earlier}
      spec: {type: Start, apps: [cache]}
  - expect: appoperation/earlier
    match: {status: {phase: Succeeded}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: start}
      spec: {type: Start, apps: [web, api, db, cache, queue]}
  - expect: service/api
  - name: an app outside the batch comes to rely on one inside
    apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: later}
      spec: {type: Start, apps: [worker]}
  - expect: appoperation/later
    match: {status: {phase: Succeeded}}
  - mark: stuck
  - name: its time runs out now
    patch: appoperation/start
    merge: {spec: {timeout: 1ms}}
  - order:
      - absent: deployment/api
      - absent: configmap/api
      - absent: statefulset/db
      - {expect: appoperation/start, match: {status: {phase: TimedOut}}}
    since: stuck
  - expect: appoperation/start
    cel: self.status.message.endsWith('api is not ready')
  - absent: service
  - check: objects('deployment').map(d, d.metadata.name).sort() == ['cache', 'queue', 'worker']
  - expect: event
    match: {type: Warning, reason: TimedOut}
