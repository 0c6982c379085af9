apiVersion: seatrial.dev/v1
kind: Scenario
description: What a pod writes to a claim outlives it, and what it writes to its image does not.
extends: ../box.yaml
steps:
  - apply:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: writer}
      spec:
        volumes: &volumes [{name: data, persistentVolumeClaim: {claimName: data}}]
        containers:
          - name: main
            image: box.invalid/box
            command: [box, write /data/file kept + write /srv/motto changed + cat /srv/motto + stay]
            volumeMounts: &mounts [{name: data, mountPath: /data}]
  - {log: pod/writer, matches: ^changed$}
  - delete: pod/writer
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: reader}
      spec:
        volumes: *volumes
        containers: [{name: main, image: box.invalid/box, command: [box, cat /srv/motto + cat /data/file + stay], volumeMounts: *mounts}]
  - {log: pod/reader, matches: ^as built$}
  - {log: pod/reader, matches: ^kept$}
  - mark: wiped
  - wipe: pod/reader
  - {log: pod/reader, since: wiped, matches: "/data/file: no such file"}
