apiVersion: seatrial.dev/v1
kind: Scenario
description: A late status patch puts a ready Dragonfly back in its first phase, in which no change reaches its pods.
extends: setup.yaml
steps:
  # This only makes certain what is otherwise a race between the operator's two controllers.
  - {inject: delay, when: {verb: patch, resource: dragonflies/status}, by: 10m, name: held}
  - apply:
      apiVersion: dragonflydb.io/v1alpha1
      kind: Dragonfly
      metadata: {name: db}
      spec:
        replicas: 1
        additionalContainers: [{name: dragonfly, image: dragonfly, readinessProbe: {tcpSocket: {port: 9999}}}]
  - expect: dragonfly/db
    match: {status: {phase: Ready}}
  - heal: held
  - settle: 2s
  - patch: dragonfly/db
    merge: {spec: {podMetadata: {annotations: {tier: cache}}}}
  - expect: pod/db-0
    match: {metadata: {annotations: {tier: cache}}}
    within: 15s
