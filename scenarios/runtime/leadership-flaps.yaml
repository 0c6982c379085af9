apiVersion: seatrial.dev/v1
kind: Scenario
description: The lease is lost and won again and again during a Restart, which restarts each app once.
extends: [setup/two-replicas.yaml, ../apps/setup/restarted-once.yaml]
controllers:
  operator:
    args: [--lease-duration=2s, --lease-renew-deadline=1s, --lease-retry-period=100ms]
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: restart}
      spec: {type: Restart, apps: [web, api, db]}
  - {name: first, inject: error, when: {resource: leases}, for: 5m}
  - {metric: controller/operator/0, series: seatrial_supervisor_leader, cel: value == 0}
  - {metric: controller/operator/1, series: seatrial_supervisor_leader, cel: value == 0}
  - heal: first
  - {metric: controller/operator, series: seatrial_supervisor_leader, cel: value == 1}
  - {name: second, inject: error, when: {resource: leases}, for: 5m}
  - {metric: controller/operator/0, series: seatrial_supervisor_leader, cel: value == 0}
  - {metric: controller/operator/1, series: seatrial_supervisor_leader, cel: value == 0}
  - heal: second
  - stop: controller/operator/0
  - start: controller/operator/0
  - stop: controller/operator/1
  - start: controller/operator/1
  - expect: appoperation/restart
    match: {status: {phase: Succeeded}}
  - expect: pod
    condition: Ready
    cel: before.all(pod, pod.metadata.uid != self.metadata.uid)
    count: 4
