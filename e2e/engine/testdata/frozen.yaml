apiVersion: seatrial.dev/v1
kind: Scenario
description: A frozen server takes SIGKILL at once, and SIGTERM only once it resumes.
steps:
  - apply: server.yaml
  - {expect: pod/db, condition: Ready, within: 1m}
  - freeze: pod/db
  - kill: pod/db
  - {expect: pod/db, cel: "self.status.containerStatuses[0].lastState.terminated.exitCode == 137"}
  - {expect: pod/db, condition: Ready, within: 1m}

  - freeze: pod/db
  - {delete: pod/db, grace: 4s, wait: false}
  - {expect: pod/db, cel: "self.status.containerStatuses[0].state.terminated.exitCode == 137", within: 15s}
  - {patch: pod/db, merge: {metadata: {finalizers: null}}}
  - absent: pod/db

  - apply: server.yaml
  - {expect: pod/db, condition: Ready, within: 1m}
  - freeze: pod/db
  - {delete: pod/db, grace: 4m, wait: false}
  - {expect: pod/db, cel: "has(self.status.containerStatuses[0].state.running)", for: 3s}
  - resume: pod/db
  - {expect: pod/db, cel: "self.status.containerStatuses[0].state.terminated.exitCode == 0", within: 15s}
