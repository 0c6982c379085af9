apiVersion: seatrial.dev/v1
kind: Scenario
description: etcd loses no write, and serves no stale read, while one member is cut off and another is killed.
images:
  example.invalid/etcd: {host: [etcd]}
pods:
  - {image: example.invalid/etcd, runtime: container}
steps:
  - apply: cluster.yaml
  - {expect: pod, condition: Ready, count: 3, within: 2m}
  - traffic: service/etcd
    client: [./client.py]
    linearizable: true
  - partition: pod/etcd-0
  - sleep: 4s
  - heal: all
  - kill: pod/etcd-1
  - {expect: pod, condition: Ready, count: 3, within: 1m}
