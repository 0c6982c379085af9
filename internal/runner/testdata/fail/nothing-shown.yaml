apiVersion: seatrial.dev/v1
kind: Scenario
name: always-that-chose-nothing
always:
  - {expect: pod/missing, condition: Ready}
steps:
  - apply: ../source.yaml
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: never-about-a-kind-that-never-was
never:
  - {expect: pod, condition: Ready=False}
steps:
  - apply: ../source.yaml
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: expression-that-never-evaluated
steps:
  - apply: ../source.yaml
  - {expect: cm/a, cel: self.data.color == 'red', within: 50ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: selector-that-chose-nothing
steps:
  - {kill: pod, labels: {app: web}}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: fault-that-never-fired
extends: ../copier.yaml
steps:
  - {inject: error, when: {verb: create, resource: secrets}}
  - apply: ../source.yaml
  - {log: controller/copier, matches: copied a}
  - settle: 50ms
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: condition-from-before-the-fault
extends: ../copier.yaml
steps:
  - apply: ../source.yaml
  - {log: controller/copier, matches: copied a}
  - stop: controller/copier
  - expect: secret/a
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: never-that-evaluated-only-on-an-empty-list
never:
  - check: objects('cm').exists(c, c.data.color == 'blue')
steps:
  - apply: ../source.yaml
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: status-patched-without-its-subresource
steps:
  - apply: ../pod.yaml
  - {patch: pod/p, merge: {status: {message: hello}}}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: chaos-with-nothing-that-runs
steps:
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: gated}, spec: {schedulingGates: [{name: example.com/gate}], containers: [{name: main, image: nginx}]}}
  - {chaos: [{kill: pod}], for: 20ms, every: 10ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: fault-that-may-not-fire
extends: ../copier.yaml
steps:
  - {inject: error, when: {verb: delete, resource: secrets}, mayNotFire: true}
  - apply: ../source.yaml
  - {log: controller/copier, matches: copied a}
  - settle: 50ms
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: fault-that-ran-out
extends: ../copier.yaml
steps:
  - {inject: error, when: {verb: delete, resource: secrets}, for: 1ms}
  - apply: ../source.yaml
  - {log: controller/copier, matches: copied a}
  - settle: 50ms
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: check-over-a-mistyped-label
steps:
  - apply: ../web.yaml
  - {expect: pod, condition: Ready, count: 3}
  - {check: "objects('pod', 'app=wbe').all(p, p.status.phase == 'Failed')", within: 50ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: check-that-no-object-of-none-is-wrong
steps:
  - {check: "!objects('pod').exists(p, p.status.phase == 'Failed')", within: 50ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: order-over-a-mistyped-label
steps:
  - apply: ../source.yaml
  - {order: [{check: "objects('cm', 'app=wbe').all(c, has(c.data))"}], within: 50ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: check-of-which-one-list-was-empty
always:
  - check: objects('cm').all(c, has(c.data)) && objects('pod', 'app=wbe').all(p, has(p.spec))
steps:
  - apply: ../source.yaml
  - check: object('cm/a') != null && objects('pod', 'app=wbe').all(p, has(p.spec))
  - {expect: cm/a, cel: "objects('pod', 'app=' + self.metadata.name).all(p, has(p.spec))"}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: absent-under-an-impossible-name
steps:
  - absent: pods/P
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: never-under-an-impossible-name
never:
  - check: object('service/a.b') != null
steps:
  - sleep: 1ms
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: no-requests-for-an-impossible-name
extends: ../copier.yaml
steps:
  - {requests: controller/copier, when: {resource: secrets, name: a_*}, max: 0}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: script-with-a-line-that-fails
steps:
  - run: |
      echo one
      test -f no-such-file
      echo two
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: pipe-that-fails-early-with-the-status-that-was-wanted
steps:
  - {run: cat no-such-file 2>/dev/null | grep -q a, exitCode: 1}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: controller-that-never-asked
controllers:
  mute: {command: [sleep, "600"]}
steps:
  - absent: secret/a
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: kill-of-what-was-stopped
extends: ../copier.yaml
steps:
  - stop: controller/copier
  - kill: controller/copier
