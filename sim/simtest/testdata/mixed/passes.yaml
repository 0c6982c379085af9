apiVersion: seatrial.dev/v1
kind: Scenario
tags: [a/b]
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
  - expect: cm/a
