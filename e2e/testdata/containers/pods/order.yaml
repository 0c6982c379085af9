apiVersion: seatrial.dev/v1
kind: Scenario
description: Init containers and sidecars start in order, and a sidecar is stopped after the rest.
extends: ../box.yaml
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec:
        restartPolicy: Never
        volumes: [{name: shared, emptyDir: {}}]
        initContainers:
          - {name: init, image: box.invalid/box, command: [box, write /shared/note prepared], volumeMounts: [{name: shared, mountPath: /shared}]}
          - name: sidecar
            image: box.invalid/box
            restartPolicy: Always
            command: [box, "write /dev/shm/note in memory + serve 127.0.0.1:80 + stay"]
            startupProbe: {exec: {command: [box, get, "http://localhost"]}}
            volumeMounts: [{name: shared, mountPath: /shared}]
        containers:
          - {name: main, image: box.invalid/box, command: [box, "get http://localhost/shared/note + cat /dev/shm/note"]}
  - {expect: pod/p, match: {status: {phase: Succeeded}}}
  - {log: pod/p, matches: ^200 prepared$}
  - {log: pod/p, matches: ^in memory$}
  - {log: pod/p, matches: ^stopped by terminated$}
