apiVersion: apps/v1
kind: Deployment
metadata:
  name: seatrial-operator
  namespace: seatrial-system
  labels:
    app.kubernetes.io/name: seatrial-operator
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: seatrial-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: seatrial-operator
    spec:
      serviceAccountName: seatrial-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: seatrial-operator
      containers:
        - name: operator
          image: seatrial-operator
          args: ["--http-address=:8080", "--mysql-job-image=$(IMAGE)"]
          env:
            - {name: IMAGE, value: seatrial-operator}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
