apiVersion: seatrial.dev/v1
kind: Scenario
description: After a switchover, a name may still lead to the old primary.
extends: web.yaml
controllers:
  agent:
    autostart: false
    command:
      - sh
      - -c
      - |
        wanted=$(kubectl get service new -o 'jsonpath={.spec.clusterIP}')
        while :; do
          set -- $(getent hosts primary)
          echo "primary is $2"
          if [ "$1" = "$wanted" ] || ${{ vars.defect }}; then break; fi
          sleep 0.05
        done
        kubectl create configmap primary --from-literal=service="${2%%.*}"
        exec sleep 600
steps:
  - apply: {apiVersion: v1, kind: Service, metadata: {name: primary}, spec: {type: ExternalName, externalName: "web.${{ ns }}.svc.cluster.local"}}
  - dns-stale: controller/agent
  - apply:
      - {apiVersion: v1, kind: Service, metadata: {name: new}, spec: {ports: [{port: 80}]}}
      - {apiVersion: v1, kind: Service, metadata: {name: primary}, spec: {type: ExternalName, externalName: "new.${{ ns }}.svc.cluster.local"}}
  - start: controller/agent
  - {log: controller/agent, matches: primary is web}
  - heal: all
  - expect: configmap/primary
never:
  - {expect: configmap/primary, match: {data: {service: web}}}
