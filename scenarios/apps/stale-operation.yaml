apiVersion: seatrial.dev/v1
kind: Scenario
description: An operator that comes back with a cache from the middle of a finished Restart does not stop the apps again.
extends: setup/restarted-once.yaml
steps:
  - name: hold the Restart in its first wave
    patch: deployment/web
    merge: {metadata: {finalizers: [example.com/hold]}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: restart}
      spec: {type: Restart, apps: [web, api, db]}
  - absent: pod
    labels: {seatrial.dev/app: web}
  - mark: stopping
  - patch: deployment/web
    merge: {metadata: {finalizers: null}}
  - expect: appoperation/restart
    match: {status: {phase: Succeeded}}
  - name: stale
    inject: rewind
    when: {resource: appoperations}
    to: stopping
    for: 5m
  - metric: controller/operator
    series: seatrial_apps_operations_running
    cel: value == 1
  - settle: 300ms
  - heal: stale
  - expect: pod
    condition: Ready
    cel: before.all(pod, pod.metadata.uid != self.metadata.uid)
    count: 4
