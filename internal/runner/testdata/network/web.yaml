apiVersion: seatrial.dev/v1
kind: Setup
# Each scenario here passes as it is, and fails with `defect`.
vars: {defect: false}
pods: [{image: nginx, http: [{body: hello}]}]
before:
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, labels: {app: web}}
    spec: {containers: [{name: main, image: nginx, ports: [{name: http, containerPort: 8080}]}]}
  - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]}}
