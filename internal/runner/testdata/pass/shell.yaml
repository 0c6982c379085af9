apiVersion: seatrial.dev/v1
kind: Scenario
name: a-shell-loop-is-a-controller
controllers:
  loop:
    command:
      - sh
      - -c
      - |
        while :; do
          for name in $(kubectl get configmaps -l copy=true -o 'jsonpath={.items[*].metadata.name}'); do
            kubectl create secret generic "$name" 2>/dev/null
          done
          sleep 0.1
        done
steps:
  - {inject: crash-before, when: {verb: create, resource: secrets}}
  - apply: ../source.yaml
  - expect: secret/a
  - {requests: controller/loop, when: {verb: create}, min: 2}
