apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: web
spec:
  replicas: ${{ vars.size }}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: nginx:1.27
