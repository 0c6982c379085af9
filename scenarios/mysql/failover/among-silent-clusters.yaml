apiVersion: seatrial.dev/v1
kind: Scenario
description: Two hundred clusters whose servers do not answer do not hold up the failover of a healthy one.
extends: ../setup/healthy.yaml
tags: [slow]
pods:
  - {image: "silent:*", runtime: stub}
steps:
  - run: |
      for n in $(seq 200); do
        echo "{apiVersion: seatrial.dev/v1, kind: MySQLCluster, metadata: {name: silent-$n}, spec: {replicas: 1, image: 'silent:1'}}"
        echo ---
      done | kubectl create --validate=false -f -
    within: 2m
  - {expect: pod, count: 203, condition: Ready, within: 3m}
  - partition: controller/operator
    from: [{ref: pod, labels: seatrial.dev/cluster!=db}]
  - traffic: service/db-primary
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
