apiVersion: seatrial.dev/v1
kind: Scenario
description: Probes that time out do not mean that a pod is dead.
extends: web.yaml
network: auto
controllers:
  agent:
    autostart: false
    command:
      - sh
      - -c
      - |
        set -- $(kubectl get pod web -o 'jsonpath={.status.podIP} {.status.phase}')
        for probe in 1 2 3; do
          while curl -sS --noproxy '*' -m 0.15 "http://$1:8080"; do :; done
        done
        state=$2
        if ${{ vars.defect }}; then state=Dead; fi
        kubectl create configmap web --from-literal=state=$state
        exec sleep 600
steps:
  - {expect: pod/web, condition: Ready}
  - {packet-loss: pod/web, from: controller/agent, percent: 80}
  - start: controller/agent
  - expect: configmap/web
never:
  - {expect: configmap/web, match: {data: {state: Dead}}}
