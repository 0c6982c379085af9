apiVersion: seatrial.dev/v1
kind: MySQLCluster
metadata:
  name: db
spec:
  replicas: 3
