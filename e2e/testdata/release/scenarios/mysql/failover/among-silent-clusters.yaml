apiVersion: seatrial.dev/v1
kind: Scenario
description: Two hundred clusters whose servers do not answer do not hold up the failover of a healthy one.
extends: ../setup/healthy.yaml
tags: [slow]
timeout: 10m
pods:
  # A web server waits for the client to speak first, and so does a MySQL client.
  - {image: "silent:*", runtime: stub, http: [{port: 3306, path: /}]}
steps:
  - run: |
      for n in $(seq 200); do
        echo "{apiVersion: seatrial.dev/v1, kind: MySQLCluster, metadata: {name: silent-$n}, spec: {replicas: 1, image: 'silent:1'}}"
        echo ---
      done | kubectl create --validate=false -f -
    within: 4m
  - {expect: pod, count: 203, condition: Ready, within: 5m}
  - log: controller/operator
    matches: does not answer.*silent-.*deadline exceeded
  - traffic: service/db-primary
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
