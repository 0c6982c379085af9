apiVersion: seatrial.dev/v1
kind: Scenario
steps:
  - expect: secret/db
