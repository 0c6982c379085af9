apiVersion: seatrial.dev/v1
kind: Scenario
description: A pod in a zone that is lost is replaced in another. `--set tolerationSeconds=86400` is a mistake.
tags: [slow]
vars: {tolerationSeconds: 30}
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 3
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: main, image: web}]
            tolerations:
              - key: node.kubernetes.io/unreachable
                operator: Exists
                effect: NoExecute
                tolerationSeconds: ${{ vars.tolerationSeconds }}
  - {expect: deployment/web, match: {status: {readyReplicas: 3}}}
  - lose: node
    labels: {topology.kubernetes.io/zone: zone-b}
  - {expect: deployment/web, match: {status: {readyReplicas: 2}}}
  - {expect: deployment/web, match: {status: {readyReplicas: 3}}, within: 10s}
  - {check: "objects('pod').filter(p, has(p.metadata.deletionTimestamp)).size() == 1", for: 500ms}
  - heal: all
  - {expect: pod, count: 3, condition: Ready}
