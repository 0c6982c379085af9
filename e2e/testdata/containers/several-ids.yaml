apiVersion: seatrial.dev/v1
kind: Scenario
description: Users are kept apart, an entrypoint may give away a volume and drop from root, and the harness can still wipe that.
extends: variants.yaml
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {key: for root}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec:
        volumes: [{name: data, emptyDir: {}}, {name: key, secret: {secretName: key, defaultMode: 256}}]
        containers:
          - name: main
            image: box.invalid/box
            command: [box, own 999 /data + own 999 /data/db + own 999 /var/db + become 999 + write /data/db/file x + write /var/db/file x + id + stay]
            volumeMounts: [{name: data, mountPath: /data}]
          - {name: other, image: variant.invalid/named, command: [box, groups + stay], volumeMounts: [{name: key, mountPath: /key}]}
  - {log: pod/p, matches: "^id=999:999$"}
  - {log: pod/p, matches: '^\[2345 3456\]$'}
  - {run: kubectl exec p -c other -- box cat /key/key 2>&1, exitCode: 1, stdout: permission denied}
  - run: kubectl exec p -c main -- box write /data/db/old x
  - mark: wiped
  - wipe: pod/p
  - {log: pod/p, since: wiped, matches: "^id=999:999$"}
  - {run: kubectl exec p -c main -- box cat /data/db/old 2>&1, exitCode: 1, stdout: no such file}
  - mark: killed
  - kill: pod/p
  - {log: pod/p, since: killed, matches: "^id=999:999$"}
  - delete: pod/p
