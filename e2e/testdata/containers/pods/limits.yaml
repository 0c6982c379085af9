apiVersion: seatrial.dev/v1
kind: Scenario
description: A container is killed for its memory, with that of what is executed in it, and by its liveness probe.
extends: ../box.yaml
images:
  shell.invalid/sh: {host: [sh]}
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: hungry}
        spec:
          containers:
            - name: main
              image: shell.invalid/sh
              # tail holds on to what nobody reads.
              command: [sh, -c, "head -c 20000000 /dev/zero | tail -c 20000000 | sleep 600"]
              resources: {limits: {memory: 48Mi}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: sick}
        spec:
          restartPolicy: Never
          containers:
            - {name: main, image: box.invalid/box, command: [box, "serve :80"], livenessProbe: {httpGet: {port: 80, path: /absent}, periodSeconds: 1, failureThreshold: 1}}
  - {expect: pod/sick, match: {status: {phase: Succeeded}}}
  - {log: pod/sick, matches: ^stopped by terminated$}
  - {expect: pod/hungry, match: {status: {containerStatuses: [{ready: true, restartCount: 0}]}}}
  - run: kubectl exec hungry -- sh -c 'head -c 36000000 /dev/zero | tail -c 36000000 | sleep 600'
    exitCode: 137
  - expect: pod/hungry
    match: {status: {containerStatuses: [{ready: true, restartCount: 1, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}]}}
