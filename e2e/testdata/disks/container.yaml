apiVersion: seatrial.dev/v1
kind: Setup
extends: pod.yaml
images:
  store.invalid/store: {host: [sh]}
pods:
  - {image: store.invalid/store, runtime: container}
