apiVersion: seatrial.dev/v1
kind: Scenario
name: a-deployment-gets-ready-pods-and-takes-them-with-it
steps:
  - apply: ../web.yaml
  - expect: deploy/web
    condition: Available
    match: {status: {readyReplicas: 3}}
  - expect: pod
    labels: {app: web}
    condition: Ready
    count: 3
    match: {spec: {containers: [{resources: {requests: {memory: 1Gi}}}]}}
  - delete: deployment/web
  - absent: replicaset
  - absent: pod
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: a-job-completes
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: once}
      spec:
        template:
          spec:
            restartPolicy: Never
            containers: [{name: work, image: busybox}]
  - expect: job/once
    condition: Complete
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: a-statefulsets-pod-finds-its-data-again
pods:
  - image: counter
    runtime: process
    command: [sh, -c, 'echo x >> "$DATA/starts"; echo "start $(wc -l < "$DATA/starts" | tr -d " ")"; exec sleep 600']
steps:
  - apply:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec:
            containers:
              - name: db
                image: counter
                env: [{name: DATA, value: /data}]
                volumeMounts: [{name: data, mountPath: /data}]
        volumeClaimTemplates:
          - metadata: {name: data}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - log: pod/db-0
    matches: start 1
  - delete: pod/db-0
  - log: pod/db-0
    matches: start 2
  - mark: wiped
  - wipe: pod/db-0
  - log: pod/db-0
    matches: start 1
    since: wiped
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: a-bare-kind-passes-over-what-the-cluster-made
steps:
  - {expect: configmap, count: 0, for: 50ms}
  - {absent: serviceaccount}
  - {expect: serviceaccount/default}
