apiVersion: seatrial.dev/v1
kind: Scenario
name: pods-go-down-and-come-back
steps:
  - apply: ../pod.yaml
  - {expect: pod/p, condition: Ready}
  - {kill: pod/p, down: true}
  - {expect: pod/p, condition: Ready=False, within: 1ms, for: 200ms}
  - start: pod/p
  - {expect: pod/p, condition: Ready, cel: "self.status.containerStatuses[0].restartCount == 1"}
  - {kill: pod/p, down: 50ms}
  - {expect: pod/p, condition: Ready, changed: true}
  - {stop: pod/p, name: halt}
  - {expect: pod/p, condition: Ready=False}
  - heal: halt
  - {expect: pod/p, condition: Ready}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: a-fault-picks-among-the-selected
steps:
  - apply: ../web.yaml
  - {expect: pod, condition: Ready, count: 3}
  - {unready: pod, labels: app=web, pick: 2, asList: hit}
  - {expect: pod, condition: Ready, count: 1, cel: "!hit.exists(p, p.metadata.name == self.metadata.name)"}
  - heal: all
  - {expect: pod, condition: Ready, count: 3}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: chaos-heals-at-its-end
steps:
  - apply: ../web.yaml
  - {expect: pod, condition: Ready, count: 3}
  - mark: calm
  - chaos:
      - {unready: pod, pick: 1}
      - {kill: pod, pick: 1, down: true}
    for: 300ms
    every: 50ms
  - order: [{expect: pod, condition: Ready=False}]
    since: calm
  - {expect: pod, condition: Ready, count: 3}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: a-controller-retries-and-restarts
extends: ../copier.yaml
steps:
  - {inject: error, when: {verb: patch, resource: secrets}, times: 2}
  - {inject: crash-after, when: {verb: patch, resource: secrets}}
  - apply: ../source.yaml
  - {log: controller/copier, matches: copied a}
  - settle: 100ms
  - {requests: controller/copier, when: {verb: write}, min: 4, max: 4}
  - mark: rest
  - sleep: 50ms
  - {requests: controller/copier, when: {verb: write}, since: rest, max: 0}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: the-end-of-one-fault-does-not-undo-the-next
steps:
  - apply: ../pod.yaml
  - {expect: pod/p, condition: Ready}
  - {kill: pod/p, down: 300ms}
  - stop: pod/p
  - {expect: pod/p, condition: Ready=False, for: 600ms}
  - start: pod/p
  - {expect: pod/p, condition: Ready}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: only-accepted-requests-are-counted
extends: ../copier.yaml
steps:
  - {inject: error, when: {verb: patch, resource: secrets}, times: 2}
  - apply: ../source.yaml
  - {log: controller/copier, matches: copied a}
  - {requests: controller/copier, when: {verb: patch}, min: 3}
  - {requests: controller/copier, when: {verb: patch}, accepted: true, min: 1, max: 1}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: faults-that-overlap-last-until-the-last-ends
timeout: 25s
steps:
  - apply: ../pod.yaml
  - {expect: pod/p, condition: Ready}
  - {unready: pod/p, name: first}
  - {unready: pod/p, name: second}
  - heal: second
  - {expect: pod/p, condition: Ready=False, within: 1ms, for: 100ms}
  - heal: first
  - {expect: pod/p, condition: Ready}
  - freeze: pod/p
  - stop: pod/p
  - {kill: pod/p, down: 10ms}
  - {expect: pod/p, condition: Ready=False, within: 1ms, for: 200ms}
  - start: pod/p
  - {expect: pod/p, condition: Ready}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: a-fault-on-a-pod-that-has-gone-does-not-prolong-one-on-its-successor
steps:
  - apply: ../pod.yaml
  - unready: pod/p
  - delete: pod/p
  - apply: ../pod.yaml
  - {unready: pod/p, for: 10ms}
  - {expect: pod/p, condition: Ready}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: a-bare-kind-hits-the-pods-that-run
pods: [{image: busybox, exitCode: 0}]
steps:
  - apply:
      - ../pod.yaml
      - {apiVersion: v1, kind: Pod, metadata: {name: done}, spec: {restartPolicy: Never, containers: [{name: main, image: busybox}]}}
  - {expect: pod/done, match: {status: {phase: Succeeded}}}
  - {kill: pod, as: hit}
  - check: hit.metadata.name == 'p'
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: gated}, spec: {schedulingGates: [{name: example.com/gate}], containers: [{name: main, image: nginx}]}}
  - {kill: pod, down: true}
  - {expect: pod/p, condition: Ready=False, within: 1ms}
