apiVersion: seatrial.dev/v1
kind: Scenario
description: After a crash between labelling the master and reporting that, the phase stays Configuring.
extends: setup.yaml
steps:
  - {inject: crash-after, when: {verb: patch, resource: pods}}
  # This keeps out the race of phase-goes-back.
  - {inject: lag, when: {resource: pods}, name: held}
  - apply:
      apiVersion: dragonflydb.io/v1alpha1
      kind: Dragonfly
      metadata: {name: db}
      spec:
        replicas: 1
        additionalContainers: [{name: dragonfly, image: dragonfly, readinessProbe: {tcpSocket: {port: 9999}}}]
  - expect: dragonfly/db
    match: {status: {phase: ResourcesCreated}}
  - settle: 1s
  - heal: held
  - expect: dragonfly/db
    match: {status: {phase: Ready}}
    within: 20s
