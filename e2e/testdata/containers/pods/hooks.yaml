apiVersion: seatrial.dev/v1
kind: Scenario
description: Hooks run in the container and reach its port, and a frozen container that is deleted runs none and is killed.
extends: ../box.yaml
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: p, finalizers: [example.com/keep]}
        spec:
          containers:
            - name: main
              image: box.invalid/box
              command: [box, "serve :80 hello"]
              lifecycle:
                postStart: {httpGet: {port: 80}}
                preStop: {exec: {command: [box, write /dev/termination-log drained]}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: frozen, finalizers: [example.com/keep]}
        spec:
          containers:
            - {name: main, image: box.invalid/box, command: [box, stay], lifecycle: {preStop: {exec: {command: [box, write /dev/termination-log drained]}}}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: failing}
        spec:
          restartPolicy: Never
          containers:
            - {name: main, image: box.invalid/box, command: [box, stay], lifecycle: {postStart: {exec: {command: [box, exit 1]}}}}
  - {expect: pod/frozen, condition: Ready}
  - freeze: pod/frozen
  - {delete: pod/frozen, grace: 1s, wait: false}
  - {expect: pod/p, condition: Ready}
  - {delete: pod/p, wait: false}
  - expect: pod/p
    match: {status: {containerStatuses: [{restartCount: 0, state: {terminated: {exitCode: 0, message: drained}}}]}}
  - {log: pod/failing, matches: ^stopped by terminated$}
  - expect: pod/frozen
    match: {status: {containerStatuses: [{state: {terminated: {exitCode: 137, message: null}}}]}}
