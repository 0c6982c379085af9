apiVersion: seatrial.dev/v1
kind: Scenario
description: A container that exits at once, and is removed as it does, still gives its status and its output.
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: brief}
      spec:
        restartPolicy: Never
        initContainers:
          - {name: first, image: "mysql:8.4", command: [sh, -c, echo first words]}
          - {name: second, image: "mysql:8.4", command: [id]}
        containers:
          - {name: last, image: "mysql:8.4", command: [sh, -c], args: [echo last words >&2; exit 7]}
  - expect: pod/brief
    cel: self.status.containerStatuses[0].state.terminated.exitCode == 7
    within: 1m
  - {run: kubectl logs brief -c first, stdout: '^first words\s*$'}
  - {run: kubectl logs brief -c second, stdout: '^uid=.*\s*$'}
  - {run: kubectl logs brief -c last, stdout: '^last words\s*$'}
