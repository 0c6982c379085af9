apiVersion: seatrial.dev/v1
kind: Scenario
name: a-check-waits-for-something-to-judge
steps:
  - apply: ../web.yaml
  - check: objects('pod', 'app=web').all(p, p.status.phase == 'Running')
  - {expect: pod, match: {status: {phase: Running}}, within: 1ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: a-list-may-be-empty-if-it-is-counted-or-was-not-always
steps:
  - check: size(objects('job')) == 0 && objects('secret') == []
  - check: objects('job').size() == 0 || objects('job').all(j, has(j.spec))
  - check: size(objects('job') + objects('cronjob')) == 0
  - check: cel.bind(jobs, objects('job'), size(jobs) == 0)
  - {check: "objects('job').all(j, has(j.spec))", mayBeEmpty: true}
  - apply: ../source.yaml
  - delete: cm/a
  - check: objects('cm').all(c, c.metadata.name != 'a')
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: some-kinds-are-named-freely
steps:
  - absent: role/system:Leader_Locking
  - absent: event/A.1
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: chaos-ends-on-time-however-many-faults-it-is-asked-for
timeout: 60s
steps:
  - apply: ../pod.yaml
  - {expect: pod/p, condition: Ready}
  - {chaos: [{unready: pod/p}], every: 1us, for: 300ms}
  - {expect: pod/p, condition: Ready}
