apiVersion: seatrial.dev/v1
kind: Scenario
description: With --namespace, the operator leaves other namespaces alone.
extends: ../apps/setup/running-chain.yaml
isolation: cluster
controllers:
  operator:
    args: ["--namespace=${{ ns }}"]
steps:
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: elsewhere}}
  - run: kubectl apply --namespace elsewhere -f ../apps/setup/chain.yaml
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: stop}
      spec: {type: Stop, apps: [web]}
  - expect: appoperation/stop
    match: {status: {phase: Succeeded}}
  - run: kubectl get apps --namespace elsewhere -o jsonpath='[{.items[*].status}]'
    stdout: ^\[\]$
