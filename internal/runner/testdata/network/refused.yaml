apiVersion: seatrial.dev/v1
kind: Scenario
description: No packet leaves the run's network, which has no route out.
network: namespaces
before:
  - ../pod.yaml
  - {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {selector: {app: p}, ports: [{port: 80, targetPort: 5432}]}}
controllers:
  caller:
    command:
      - sh
      - -c
      - |
        kubectl wait pod/p --for=condition=Ready
        for host in db db-0.db late bucket.example 192.0.2.1:443; do curl -sS --noproxy '*' http://$host; done
        echo called
        exec sleep 600
steps:
  - {log: controller/caller, matches: ^called}
  - apply: {apiVersion: v1, kind: Service, metadata: {name: late}, spec: {ports: [{port: 80}]}}
  - {expect: secret/s, within: 1ms}
