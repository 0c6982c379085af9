apiVersion: seatrial.dev/v1
kind: Scenario
description: A deleted Secret is not made again if one read fails.
extends: setup.yaml
steps:
  - apply:
      apiVersion: bitnami.com/v1alpha1
      kind: SealedSecret
      metadata: {name: settings}
      spec: {encryptedData: {}, template: {data: {colour: red}}}
  - expect: sealedsecret/settings
    condition: Synced
  - settle: 500ms
  - {inject: error, when: {verb: get, resource: sealedsecrets}}
  - delete: secret/settings
  - expect: secret/settings
    within: 10s
