apiVersion: seatrial.dev/v1
kind: Scenario
description: Volumes lie at their mount paths, and all but a subPath follow their source.
extends: ../box.yaml
steps:
  - apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {colour: red}}
      - {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {key: hidden}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec:
        volumes:
          - {name: config, configMap: {name: config}}
          - {name: data, emptyDir: {}}
          - name: all
            projected:
              sources:
                - secret: {name: key}
                - downwardAPI: {items: [{path: pod/name, fieldRef: {fieldPath: metadata.name}}]}
        containers:
          - name: main
            image: box.invalid/box
            command: [box, write /part/file shared + say started + await /etc/app/colour blue + say updated + stay]
            securityContext: {readOnlyRootFilesystem: true}
            volumeMounts:
              - {name: all, mountPath: /etc/app/nested}
              - {name: config, mountPath: /etc/app}
              - {name: config, mountPath: /srv/motto, subPath: colour}
              - {name: data, mountPath: /part, subPath: a/b}
              - {name: data, mountPath: /whole, readOnly: true}
  - {log: pod/p, matches: ^started$}
  - {patch: configmap/config, merge: {data: {colour: blue}}}
  - {log: pod/p, matches: ^updated$}
  - run: kubectl exec p -- box cat /srv/motto + cat /etc/app/nested/key + cat /etc/app/nested/pod/name + cat /whole/a/b/file
    stdout: ^red\nhidden\np\nshared\n$
  - run: for file in /whole/file /etc/app/colour /tmp/file; do kubectl exec p -- box write $file x 2>&1; done | grep -c read-only
    stdout: ^3\n
