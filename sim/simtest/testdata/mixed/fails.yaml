apiVersion: seatrial.dev/v1
kind: Scenario
steps:
  - expect: cm/a
    within: 1ms
