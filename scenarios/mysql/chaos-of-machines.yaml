apiVersion: seatrial.dev/v1
kind: Scenario
description: Whatever befalls the members' nodes, disks and packets, no acknowledged write is lost and the cluster heals.
extends: setup/healthy.yaml
tags: [slow]
timeout: 10m
# A reboot sends SIGTERM, from which only the container's own script protects a primary.
vars: {errantPolicy: Reclone, duration: 12s, runtime: container}
steps:
  - traffic: service/db-primary
  - chaos:
      - {drain: pod, pick: 1, for: 4s}
      - {lose: pod, labels: seatrial.dev/role=primary, for: 5s}
      - {reboot: pod, pick: 1, down: 2s}
      - {power-cut: pod, labels: seatrial.dev/role=primary, down: 2s}
      - {power-cut: pod}
      - {disk-full: pod, pick: 1, for: 3s}
      - {disk-slow: pod, pick: 1, by: 200ms, for: 4s}
      - {disk-error: pod, pick: 1, for: 2s}
      - {dns-fail: pod, for: 4s}
      - {dns-stale: pod, for: 4s}
      - {partition: pod, pick: 1, from: [pod], oneWay: true, for: 4s}
      - {packet-loss: pod, pick: 1, percent: 30, for: 4s}
      - {reset: pod, pick: 1, for: 2s}
    for: ${{ vars.duration }}
    every: 2s
    atOnce: 2
  # A probe that the last fault held up has yet to time out, so the status may still be from before that fault.
  - settle: 5s
    within: 2m
  - expect: mysqlcluster/db
    condition: Healthy
    for: 2s
    within: 2m
