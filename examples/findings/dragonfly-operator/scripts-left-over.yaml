apiVersion: seatrial.dev/v1
kind: Scenario
description: The ConfigMaps that come with a custom probe stay when the probe is taken out.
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
    merge: {spec: {customLivenessProbeConfigMap: {name: missing}}}
  - expect: configmap/db-readiness-probe
  - patch: dragonfly/db
    merge: {spec: {customLivenessProbeConfigMap: null}}
  - absent: configmap/db-readiness-probe
    within: 15s
