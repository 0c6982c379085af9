apiVersion: seatrial.dev/v1
kind: Scenario
name: redis-process
description: A partition holds up the harness's clients and a command alike, on either network.
matrix: {network: [loopback, namespaces]}
network: ${{ vars.network }}
pods:
  - {image: redis:8, runtime: process, command: [redis-server, --bind, $(SEATRIAL_BIND_IP), --protected-mode, "no", --save, ""]}
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: db, labels: {app: db}}
        spec: {containers: [{name: db, image: "redis:8", ports: [{containerPort: 6379}], readinessProbe: {tcpSocket: {port: 6379}}}]}
      - {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {selector: {app: db}, ports: [{port: 6379}]}}
  - {expect: pod/db, condition: Ready}
  - traffic: service/db
  - {traffic: service/db, client: [./client.sh], clients: 1}
  - partition: traffic
  - sleep: 2s
  - heal: all
