apiVersion: seatrial.dev/v1
kind: AppOperation
metadata:
  name: start
spec:
  type: Start
  apps: [web, api, db]
