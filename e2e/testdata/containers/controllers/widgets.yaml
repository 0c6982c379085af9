apiVersion: seatrial.dev/v1
kind: Setup
description: The widget operator serves its webhooks, and survives a crash and a freeze.
images:
  operator.invalid/widgets: {archive: ../operator.tar}
crds: [../config/crd/bases]
webhooks: [../config/webhook]
controllers:
  operator:
    rbac: [../config/rbac]
steps:
  - inject: crash-after
    when: {verb: create, resource: configmaps, name: a-config}
  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1}}
  - {expect: widget/a, condition: Ready, match: {spec: {color: grey}}}
  - {patch: widget/a, merge: {spec: {size: 0}}, rejected: must keep one}
  - freeze: controller/operator
  - delete: configmap/a-config
  - {absent: configmap/a-config, for: 300ms}
  - resume: controller/operator
  - expect: configmap/a-config
  - stop: controller/operator
