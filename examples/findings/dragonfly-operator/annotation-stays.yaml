apiVersion: seatrial.dev/v1
kind: Scenario
description: An annotation that is taken out of serviceSpec stays on the Service.
extends: setup.yaml
steps:
  - apply:
      apiVersion: dragonflydb.io/v1alpha1
      kind: Dragonfly
      metadata: {name: db}
      spec:
        replicas: 1
        additionalContainers: [{name: dragonfly, image: dragonfly, readinessProbe: {tcpSocket: {port: 9999}}}]
  - expect: dragonfly/db
    match: {status: {phase: Ready}}
  - patch: dragonfly/db
    merge: {spec: {serviceSpec: {annotations: {tier: public}}}}
  - expect: service/db
    match: {metadata: {annotations: {tier: public}}}
  - patch: dragonfly/db
    merge: {spec: {serviceSpec: null}}
  - absent: service/db
    match: {metadata: {annotations: {tier: public}}}
    within: 10s
