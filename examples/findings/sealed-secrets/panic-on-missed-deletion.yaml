apiVersion: seatrial.dev/v1
kind: Scenario
description: The controller panics when it learns of a Secret's deletion from a list and not from an event.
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
  - {inject: skip, resource: secrets, for: 1s}
  - delete: secret/settings
  - expect: secret/settings
    within: 15s
