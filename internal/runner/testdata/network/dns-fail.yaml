apiVersion: seatrial.dev/v1
kind: Scenario
description: A lookup that fails does not mean that the Service has gone.
extends: web.yaml
controllers:
  agent:
    autostart: false
    command:
      - sh
      - -c
      - |
        state=present
        until getent hosts web; do
          echo the lookup failed
          if ${{ vars.defect }}; then state=gone; break; fi
          sleep 0.05
        done
        kubectl create configmap web --from-literal=state=$state
        exec sleep 600
steps:
  - dns-fail: controller/agent
  - start: controller/agent
  - {log: controller/agent, matches: the lookup failed}
  - heal: all
  - expect: configmap/web
never:
  - {expect: configmap/web, match: {data: {state: gone}}}
