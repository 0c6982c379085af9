apiVersion: seatrial.dev/v1
kind: Scenario
description: A container is killed, stopped by the signal of its image, frozen, and deleted while frozen.
extends: ../variants.yaml
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec:
        containers: [{name: main, image: variant.invalid/signal, command: [box, "serve :80 hello"], readinessProbe: {httpGet: {port: 80}}}]
  - {expect: pod/p, condition: Ready}
  - kill: pod/p
  - expect: pod/p
    match: {status: {containerStatuses: [{ready: true, restartCount: 1, lastState: {terminated: {exitCode: 137}}}]}}
  - {run: kubectl logs p --previous, stdout: "^serving :80\\n$"}
  - stop: pod/p
  - {log: pod/p, matches: ^stopped by user defined signal 1$}
  - start: pod/p
  - expect: pod/p
    match: {status: {containerStatuses: [{ready: true, restartCount: 2, lastState: {terminated: {exitCode: 0}}}]}}
  - freeze: pod/p
  - kill: pod/p
  - resume: pod/p
  - expect: pod/p
    match: {status: {containerStatuses: [{ready: true, restartCount: 3}]}}
  - freeze: pod/p
  - {run: kubectl exec p -- box id 2>&1, exitCode: 126, stdout: frozen}
  - {delete: pod/p, grace: 1s}
