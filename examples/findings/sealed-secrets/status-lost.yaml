apiVersion: seatrial.dev/v1
kind: Scenario
description: A status whose write meets a conflict is never written.
extends: setup.yaml
steps:
  - {inject: delay, when: {verb: update, resource: sealedsecrets/status}, by: 10m, name: held}
  - apply:
      apiVersion: bitnami.com/v1alpha1
      kind: SealedSecret
      metadata: {name: settings}
      spec: {encryptedData: {}, template: {data: {colour: red}}}
  - await: held
  - patch: sealedsecret/settings
    merge: {metadata: {annotations: {touched: "yes"}}}
  - heal: held
  - expect: sealedsecret/settings
    condition: Synced
    within: 10s
