apiVersion: seatrial.dev/v1
kind: Scenario
description: A Deployment gets ready pods behind a Service, and they go with it.
steps:
  - apply:
      - apiVersion: v1
        kind: Service
        metadata: {name: web}
        spec: {selector: {app: web}, ports: [{port: 80}]}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 2
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: web, image: web}]}
  - expect: deployment/web
    match: {status: {readyReplicas: 2}}
  - delete: deployment/web
  - absent: pod
