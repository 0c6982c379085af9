apiVersion: seatrial.dev/v1
kind: Scenario
description: A pod comes back from a reboot, since its init container may run twice. `--set flag=-v` is a mistake.
tags: [slow]
vars: {flag: -p}
pods: [{image: setup, runtime: process}]
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: app}
      spec:
        volumes: [{name: work, emptyDir: {}}]
        initContainers:
          - name: setup
            image: setup
            command: [mkdir, "${{ vars.flag }}", /work/cache]
            volumeMounts: [{name: work, mountPath: /work}]
        containers: [{name: main, image: app}]
  - {expect: pod/app, condition: Ready}
  - reboot: pod/app
  - {expect: pod/app, condition: Ready=False}
  - expect: pod/app
    condition: Ready
    cel: self.status.initContainerStatuses[0].restartCount == 1
    within: 10s
