apiVersion: seatrial.dev/v1
kind: Scenario
description: A write commits while its client is reset.
network: auto
steps:
  - apply: ../mysql.yaml
  - {patch: pod/db, merge: {metadata: {labels: {app: db}}}}
  - apply: {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {selector: {app: db}, ports: [{port: 3306}]}}
  - {expect: pod/db, condition: Ready, within: 1m}
  - traffic: service/db
  - reset: traffic
  - sleep: 1s
  - heal: all
