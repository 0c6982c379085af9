apiVersion: seatrial.dev/v1
kind: Scenario
description: An image comes from wherever its mapping says.
extends: ../box.yaml
vars: {registry: "127.0.0.1:1"}
images:
  box.invalid/image: {image: "${{ vars.registry }}/pushed:1"}
  box.invalid/archive: {archive: ../box.tar}
  box.invalid/layout: {layout: ../layout}
  box.invalid/root: {root: ../root, entrypoint: [/box, say]}
  box.invalid/host: {host: [sh, cat]}
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {text: from the host}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec:
        restartPolicy: Never
        volumes: [{name: config, configMap: {name: config}}]
        containers:
          - {name: image, image: box.invalid/image}
          - {name: archive, image: box.invalid/archive, args: [from an archive]}
          - {name: layout, image: box.invalid/layout}
          - {name: root, image: box.invalid/root, args: [from a root], securityContext: {runAsNonRoot: true}}
          - {name: host, image: box.invalid/host, args: [-c, cat /etc/app/text], volumeMounts: [{name: config, mountPath: /etc/app}]}
  - {expect: pod/p, match: {status: {phase: Succeeded}}}
  - {log: pod/p, matches: ^from a registry$}
  - {log: pod/p, matches: ^entrypoint from an archive$}
  - {log: pod/p, matches: ^from a layout$}
  - {log: pod/p, matches: ^from a root$}
  - {log: pod/p, matches: ^from the host$}
