apiVersion: seatrial.dev/v1
kind: Setup
description: Runs two replicas of the operator, of which replica 0 leads.
extends: ../../apps/setup/images.yaml
controllers:
  operator:
    replicas: 2
    autostart: false
steps:
  - start: controller/operator/0
  - metric: controller/operator/0
    series: seatrial_supervisor_leader
    cel: value == 1
  - start: controller/operator/1
  - metric: controller/operator/1
    series: seatrial_supervisor_leader
    cel: value == 0
