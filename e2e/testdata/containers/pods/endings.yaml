apiVersion: seatrial.dev/v1
kind: Scenario
description: How a container ended, or why it cannot start, is in the status of its pod.
extends: ../box.yaml
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec:
        restartPolicy: Never
        containers:
          - {name: written, image: box.invalid/box, command: [box, write /dev/termination-log last words + exit 3], securityContext: {runAsUser: 1000}}
          - {name: logged, image: box.invalid/box, command: [box, say from the log + exit 4], terminationMessagePolicy: FallbackToLogsOnError}
  - expect: pod/p
    match:
      status:
        phase: Failed
        containerStatuses:
          - state: {terminated: {exitCode: 3, message: last words}}
          - state: {terminated: {exitCode: 4, message: "from the log\n"}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: broken}
      spec:
        volumes: [{name: data, emptyDir: {}}]
        containers:
          - {name: bare, image: box.invalid/box, command: [absent]}
          - {name: absolute, image: box.invalid/box, command: [/bin/absent]}
          - {name: text, image: box.invalid/box, command: [/srv/motto]}
          - {name: directory, image: box.invalid/box, command: [/srv]}
          - {name: working-dir, image: box.invalid/box, workingDir: /srv/motto}
          - {name: mount, image: box.invalid/box, volumeMounts: [{name: data, mountPath: /srv/motto}]}
  - expect: pod/broken
    cel: self.status.containerStatuses.all(c, c.state.waiting.reason == 'RunContainerError')
