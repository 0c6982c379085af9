apiVersion: seatrial.dev/v1
kind: Scenario
description: Containers start, restart and freeze, while the test kills the command.
extends: box.yaml
steps:
  - {run: "until [ -e proceed ]; do sleep 0.01; done"}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec: &spec
        volumes: [{name: data, emptyDir: {}}]
        securityContext: {runAsUser: 1000}
        containers:
          - name: main
            image: box.invalid/box
            command: [box, write /data/file x + write /tmp/file x + stay]
            volumeMounts: [{name: data, mountPath: /data}]
          - {name: probed, image: box.invalid/box, command: [box, stay], readinessProbe: {exec: {command: [box, stay]}, timeoutSeconds: 600}}
  - {expect: pod/first, match: {status: {phase: Running}}}
  - apply:
      - {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: *spec}
      - {apiVersion: v1, kind: Pod, metadata: {name: b}, spec: *spec}
      - {apiVersion: v1, kind: Pod, metadata: {name: c}, spec: *spec}
  - {expect: pod, count: 4, match: {status: {phase: Running}}}
  - kill: pod
  - {expect: pod, count: 4, cel: "self.status.containerStatuses.all(c, c.restartCount == 1 && has(c.state.running))"}
  - freeze: pod
  - sleep: 4m
