apiVersion: seatrial.dev/v1
kind: Scenario
description: A container runs as the user that its pod or its image names, whether or not the host has that id.
extends: ../variants.yaml
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {key: for the group}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec:
        restartPolicy: Never
        containers:
          - {name: root, image: box.invalid/box, command: [box, id]}
          - {name: numeric, image: variant.invalid/numeric, command: [box, id]}
          - {name: named, image: variant.invalid/named, command: [box, id + env HOME + write /home/app/file mine + write /dev/stdout reopened]}
          - {name: asked, image: variant.invalid/named, command: [box, id], securityContext: {runAsUser: 500, runAsGroup: 600}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: grouped}
      spec:
        securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 2000}
        volumes: [{name: key, secret: {secretName: key, defaultMode: 256}}, {name: data, emptyDir: {}}]
        containers:
          - name: main
            image: box.invalid/box
            command: [box, "write /data/file text + cat /key/key + serve :80"]
            volumeMounts: [{name: key, mountPath: /key}, {name: data, mountPath: /data}]
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: beyond}
      spec:
        securityContext: {runAsUser: 1000680000, runAsGroup: 1000680000, fsGroup: 1000680000}
        volumes: [{name: key, secret: {secretName: key, defaultMode: 256}}]
        containers:
          - {name: main, image: box.invalid/box, command: [box, id + cat /key/key + stay], volumeMounts: [{name: key, mountPath: /key}]}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: refused}
      spec:
        securityContext: {runAsNonRoot: true}
        containers: [{name: main, image: box.invalid/box}]
  - {expect: pod/p, match: {status: {phase: Succeeded}}}
  - {log: pod/p, matches: "^id=0:0$"}
  - {log: pod/p, matches: "^id=1234:77$"}
  - {log: pod/p, matches: "^id=1234:2345$"}
  - {log: pod/p, matches: ^HOME=/home/app$}
  - {log: pod/p, matches: ^reopened$}
  - {log: pod/p, matches: "^id=500:600$"}
  - {log: pod/grouped, matches: ^for the group$}
  - {log: pod/grouped, matches: "^serving :80$"}
  - {log: pod/beyond, matches: ^for the group$}
  - {run: kubectl exec beyond -- box id, stdout: "^id=1000680000:1000680000\\n$"}
  - expect: pod/refused
    match: {status: {containerStatuses: [{state: {waiting: {reason: CreateContainerConfigError}}}]}}
