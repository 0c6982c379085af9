apiVersion: seatrial.dev/v1
kind: Scenario
description: Steps, the garbage collector, built-in controllers and the node all write.
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: owner}}
    as: owner
  - apply:
      apiVersion: v1
      kind: Secret
      metadata:
        name: owned
        ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: "${{ owner.metadata.uid }}"}]
  - patch: configmap/owner
    merge: {data: {a: b}}
  - delete: cm/owner
  - absent: secret/owned
  - apply: {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {selector: {app: db}, ports: [{port: 80}]}}
  - apply:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        replicas: 2
        serviceName: db
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec: {containers: [{name: db, image: db}]}
        volumeClaimTemplates:
          - metadata: {name: data}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - expect: pod/db-1
    condition: Ready
  - patch: statefulset/db
    merge: {spec: {replicas: 1}}
  - absent: pod/db-1
  - delete: pod/db-0
  - expect: pod/db-0
    condition: Ready
  - delete: statefulset/db
    cascade: foreground
  - delete: pvc/data-db-0
  - absent: pvc/data-db-0
