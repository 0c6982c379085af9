apiVersion: seatrial.dev/v1
kind: Scenario
extends: noting.yaml
