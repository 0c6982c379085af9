apiVersion: seatrial.dev/v1
kind: Scenario
description: The Service's name is mistyped.
steps:
  - traffic: service/primery
