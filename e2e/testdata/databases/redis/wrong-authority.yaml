apiVersion: seatrial.dev/v1
kind: Scenario
name: redis-wrong-authority
description: Another authority has signed the server's certificate.
extends: pair.yaml
steps:
  - {traffic: service/primary, port: secure, tls: {caSecret: stranger, clientSecret: client}}
