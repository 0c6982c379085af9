apiVersion: seatrial.dev/v1
kind: Setup
description: A pod that does nothing, with a claim of 4 MiB at /data.
before:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 4Mi}}}
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: store}
      spec:
        securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 2000}
        containers:
          - name: main
            image: store.invalid/store
            command: [sleep, "300"]
            workingDir: /data
            volumeMounts:
              - {name: data, mountPath: /data}
              - {name: small, mountPath: /small}
              - {name: memory, mountPath: /memory}
        volumes:
          - {name: data, persistentVolumeClaim: {claimName: data}}
          - {name: small, emptyDir: {sizeLimit: 1Mi}}
          - {name: memory, emptyDir: {medium: Memory}}
  - {expect: pod/store, condition: Ready}
