# Merges the shards of shards-job.yaml. It fails if any failed or is missing.
apiVersion: batch/v1
kind: Job
metadata:
  name: seatrial-report
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: seatrial
          image: example.com/my-operator-tests:latest
          command: [seatrial]
          args: [report, /reports/shards, --out=/reports/merged]
          volumeMounts:
            - {name: reports, mountPath: /reports}
      volumes:
        - name: reports
          persistentVolumeClaim: {claimName: seatrial-reports}
