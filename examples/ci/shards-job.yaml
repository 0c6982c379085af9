# Runs the scenarios in four shards. The image is your own: it holds seatrial, the
# programs that `seatrial tools install` fetches, your operator and its scenarios.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: seatrial-reports
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: seatrial-shards
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A shard that fails is not run again, and does not stop the others.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      # Each shard has a control plane of its own, and needs nothing of this cluster's.
      automountServiceAccountToken: false
      containers:
        - name: seatrial
          image: example.com/my-operator-tests:latest
          command: [seatrial]
          args: [run, scenarios, --shard=$(JOB_COMPLETION_INDEX)/4, --out=/reports/shards/$(JOB_COMPLETION_INDEX)]
          resources:
            requests: {cpu: "2", memory: 2Gi}
          volumeMounts:
            - {name: reports, mountPath: /reports}
      volumes:
        - name: reports
          persistentVolumeClaim: {claimName: seatrial-reports}
