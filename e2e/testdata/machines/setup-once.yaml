apiVersion: seatrial.dev/v1
kind: Scenario
description: A pod becomes ready. With `bug=once`, its init container cannot run a second time.
vars: {bug: none}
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
            command: [mkdir, "${{ vars.bug == 'once' ? '-v' : '-p' }}", /work/cache]
            volumeMounts: [{name: work, mountPath: /work}]
        containers: [{name: main, image: app}]
  - {expect: pod/app, condition: Ready}
