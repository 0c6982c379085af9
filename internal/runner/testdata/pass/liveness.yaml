apiVersion: seatrial.dev/v1
kind: Scenario
description: A server that hangs is restarted by its liveness probe.
pods: [{image: server, runtime: process}]
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec:
        volumes: [{name: state, emptyDir: {}}]
        containers:
          - name: main
            image: server
            command: [sh, -c, 'touch /state/alive /state/started; echo serving; exec sleep 600']
            volumeMounts: [{name: state, mountPath: /state}]
            startupProbe: {exec: {command: [test, -e, /state/started]}}
            livenessProbe: {exec: {command: [test, -e, /state/alive]}, periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 1}
  - {log: pod/p, matches: serving}
  - run: kubectl exec p -- rm /state/alive
  - expect: pod/p
    cel: self.status.containerStatuses[0].restartCount == 1
  - {expect: pod/p, condition: Ready}
