apiVersion: seatrial.dev/v1
kind: Scenario
description: A container is ready once its probe passes, and not before.
extends: ../box.yaml
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: delayed}
      spec:
        containers: [{name: main, image: box.invalid/box, command: [box, stay], readinessProbe: {exec: {command: [box, id]}, initialDelaySeconds: 3600}}]
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec:
        containers:
          - name: exec
            image: box.invalid/box
            command: [box, stay]
            env: [{name: FILE, value: /dev/shm/go}]
            readinessProbe: {exec: {command: [box, cat, $(FILE)]}}
          - {name: http, image: box.invalid/box, command: [box, "serve :8080"], readinessProbe: {httpGet: {port: 8080, path: /dev/shm/go}}}
          - {name: tcp, image: box.invalid/box, command: [box, "await /dev/shm/go now + serve :8081"], readinessProbe: {tcpSocket: {port: 8081}}}
  - expect: pod/p
    cel: self.status.containerStatuses.all(c, has(c.state.running) && !c.ready)
    for: 200ms
  - run: kubectl exec p -c exec -- box write /dev/shm/go now
  - {expect: pod/p, condition: Ready}
  - expect: pod/delayed
    cel: self.status.containerStatuses.all(c, has(c.state.running) && !c.ready)
    for: 200ms
