apiVersion: seatrial.dev/v1
kind: Scenario
description: A Dragonfly is created, grown, shrunk, deleted and created again.
extends: setup.yaml
steps:
  - apply: &dragonfly
      apiVersion: dragonflydb.io/v1alpha1
      kind: Dragonfly
      metadata: {name: db}
      spec:
        replicas: 1
        # The stock probes call a script of the image's.
        additionalContainers: [{name: dragonfly, image: dragonfly, readinessProbe: {tcpSocket: {port: 9999}}}]
  - &ready
    expect: dragonfly/db
    match: {status: {phase: Ready}}
  - patch: dragonfly/db
    merge: {spec: {replicas: 2}}
  - expect: pod/db-1
    match: {metadata: {labels: {role: replica}}}
  - patch: dragonfly/db
    merge: {spec: {replicas: 1}}
  - absent: pod/db-1
  - delete: dragonfly/db
  - absent: pod/db-0
  - apply: *dragonfly
  - *ready
