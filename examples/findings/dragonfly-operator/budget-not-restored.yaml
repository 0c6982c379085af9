apiVersion: seatrial.dev/v1
kind: Scenario
description: A PodDisruptionBudget that somebody deletes is not made again.
extends: setup.yaml
steps:
  - apply:
      apiVersion: dragonflydb.io/v1alpha1
      kind: Dragonfly
      metadata: {name: db}
      spec:
        replicas: 2
        additionalContainers: [{name: dragonfly, image: dragonfly, readinessProbe: {tcpSocket: {port: 9999}}}]
  - expect: pod/db-1
    condition: Ready
  - settle: 3s
  - delete: pdb/db
  - expect: pdb/db
    within: 20s
