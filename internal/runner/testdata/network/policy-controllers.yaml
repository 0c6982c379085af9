apiVersion: seatrial.dev/v1
kind: Scenario
description: A policy must let in the operator, if that has labels.
extends: web.yaml
network: namespaces
controllers:
  labelled:
    deployment: agent-deployment.yaml
    autostart: false
    command: &ask
      - sh
      - -c
      - |
        curl -sS --noproxy '*' --connect-timeout $PATIENCE http://web:80
        kubectl create configmap $NAME --from-literal=status=$?
        exec sleep 600
    env: {NAME: labelled, PATIENCE: "${{ vars.defect ? '1' : '20' }}"}
  plain: {autostart: false, command: *ask, env: {NAME: plain, PATIENCE: "20"}}
steps:
  - apply:
      - apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata: {name: web}
        spec:
          podSelector: {matchLabels: {app: web}}
          ingress: [{from: [{podSelector: {matchLabels: {app: "${{ vars.defect ? 'operator' : 'agent' }}"}}}]}]
  - {expect: pod/web, condition: Ready}
  - {run: "curl -sS --noproxy '*' http://web", stdout: hello}
  - start: controller/plain
  - {expect: configmap/plain, match: {data: {status: "0"}}}
  - start: controller/labelled
  - expect: configmap/labelled
never:
  - {expect: configmap/labelled, cel: "self.data.status != '0'"}
