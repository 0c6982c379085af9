apiVersion: seatrial.dev/v1
kind: Scenario
description: The operator serves its webhooks with a certificate from cert-manager, and with the next one too.
tags: [slow]
extends: widgets.yaml
matrix: {isolation: [namespace, cluster]}
isolation: ${{ vars.isolation }}
webhooks: [deployment.yaml]
controllers:
  operator:
    deployment: deployment.yaml
    inCluster: true
steps:
  - apply: widget.yaml
  - patch: widget/a
    merge: {spec: {size: 0}}
    rejected: must keep one
  - stop: controller/operator
  - delete: secret/serving
  - expect: certificate/serving
    condition: Ready
    match: {status: {revision: 2}}
  - start: controller/operator
  - patch: widget/a
    merge: {spec: {size: 0}}
    rejected: must keep one
