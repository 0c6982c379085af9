apiVersion: seatrial.dev/v1
kind: Scenario
description: A SealedSecret is created, changed, deleted and created again. Its data is all in its template, since each run has a key of its own.
extends: setup.yaml
steps:
  - apply: &sealed
      apiVersion: bitnami.com/v1alpha1
      kind: SealedSecret
      metadata: {name: settings}
      spec: {encryptedData: {}, template: {data: {colour: red}}}
  - &unsealed
    expect: secret/settings
  - patch: sealedsecret/settings
    merge: {spec: {template: {metadata: {labels: {tier: web}}}}}
  - expect: secret/settings
    match: {metadata: {labels: {tier: web}}}
  - delete: secret/settings
  - *unsealed
  - delete: sealedsecret/settings
  - absent: secret/settings
  - apply: *sealed
  - *unsealed
