apiVersion: seatrial.dev/v1
kind: Scenario
description: An object that bears an app's name and is not the app's fails the Start, and is neither changed nor removed.
extends: setup/images.yaml
always:
  - expect: service/web
    match: {spec: {ports: [{port: 1234}]}}
steps:
  - apply: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 1234}]}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: web}
      spec: {image: "slow:1", port: 80, config: {A: b}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: start}
      spec: {type: Start, apps: [web]}
  - expect: appoperation/start
    match: {status: {phase: Failed}}
  - expect: appoperation/start
    cel: self.status.message.endsWith('Service web exists and does not belong to the App')
  - absent: deployment/web
  - absent: configmap/web
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: stop}
      spec: {type: Stop, apps: [web]}
  - expect: appoperation/stop
    match: {status: {phase: Succeeded}}
