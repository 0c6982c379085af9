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
