apiVersion: seatrial.dev/v1
kind: Scenario
description: A container has the capabilities that it asks for, and gains privileges unless it may not.
extends: ../box.yaml
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec:
        containers:
          - {name: plain, image: box.invalid/box, command: [box, stay]}
          - name: strict
            image: box.invalid/box
            command: [box, stay]
            securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}
  - {expect: pod/p, condition: Ready}
  - run: kubectl exec p -c plain -- box cat /proc/1/status
    stdout: (?s)CapEff:\s0+a80425fb\n.*NoNewPrivs:\s0
  - run: kubectl exec p -c strict -- box cat /proc/1/status + cat /proc/self/status
    stdout: (?s)(CapEff:\s0+400\n.*NoNewPrivs:\s1.*){2}
