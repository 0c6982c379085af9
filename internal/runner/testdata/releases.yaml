apiVersion: seatrial.dev/v1
kind: Setup
description: The copier, and an older one that signs its Secrets.
extends: copier.yaml
versions:
  old:
    controllers: {copier: {args: [--signed]}}
startAt: old
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {copy: "true"}}, data: {color: red}}
  - expect: secret/a
