apiVersion: seatrial.dev/v1
kind: Scenario
description: A dependency that is ready at its previous version holds its dependent back until the new one is.
extends: setup/running-chain.yaml
steps:
  - patch: app/api
    merge: {spec: {image: "slow:2"}}
  - patch: app/web
    merge: {spec: {image: "slow:2"}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: web}
      spec: {type: Upgrade, apps: [web]}
  - expect: appoperation/web
    cel: self.status.message.endsWith('web waits for App api')
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: api}
      spec: {type: Upgrade, apps: [api]}
  - order:
      - {expect: pod, labels: {seatrial.dev/app: api}, condition: Ready, match: {spec: {containers: [{image: "slow:2"}]}}}
      - {expect: deployment/web, match: {spec: {template: {spec: {containers: [{image: "slow:2"}]}}}}}
      - {expect: appoperation/web, match: {status: {phase: Succeeded}}}
    since: running
