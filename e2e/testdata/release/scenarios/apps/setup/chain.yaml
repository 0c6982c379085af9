apiVersion: seatrial.dev/v1
kind: App
metadata:
  name: db
spec:
  image: slow:1
  workload: StatefulSet
  port: 5432
---
apiVersion: seatrial.dev/v1
kind: App
metadata:
  name: api
spec:
  image: slow:1
  port: 8080
  config: {DATABASE: db}
  dependsOn: [{name: db}]
---
apiVersion: seatrial.dev/v1
kind: App
metadata:
  name: web
spec:
  image: slow:1
  replicas: 2
  port: 80
  config: {API: "http://api:8080"}
  routes: [{host: shop.example.com, path: /}]
  dependsOn: [{name: api}]
