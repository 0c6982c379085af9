apiVersion: seatrial.dev/v1
kind: Scenario
description: kubectl exec passes on the streams and the exit code, and names a program that is missing.
extends: ../box.yaml
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec:
        containers: [{name: main, image: box.invalid/box, command: [box, stay], env: [{name: REPLACED, value: pod}]}]
  - {expect: pod/p, condition: Ready}
  - run: echo typed | kubectl exec -i p -- box copy + env REPLACED + pwd + hostname
    stdout: ^typed\nREPLACED=pod\n/srv\np\n$
  - {run: kubectl exec p -- box exit 7, exitCode: 7}
  - {run: kubectl exec p -- box cat /absent 2>&1 >/dev/null, exitCode: 1, stdout: "/absent: no such file"}
  - {run: kubectl exec p -- absent 2>&1, exitCode: 126, stdout: absent.* not found}
