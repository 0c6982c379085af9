apiVersion: seatrial.dev/v1
kind: Scenario
name: stubs-with-no-answer
pods: [{pod: web, http: [{port: 8080, path: /, body: hello}]}]
steps:
  - apply:
      - ../pod.yaml
      - {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: main, image: web}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: gone}, spec: {containers: [{name: main, image: web}]}}
  - {expect: pod, condition: Ready, count: 3}
  - {expect: pod/web, as: web}
  - {run: kubectl exec p -- status --json, exitCode: 126}
  - {run: kubectl exec gone -- status, exitCode: 126}
  - delete: pod/gone
  - absent: pod/gone
  - run: "curl -s --noproxy '*' -H 'Host: web' http://${{ web.status.podIP }}:8080/health"
  - {expect: secret/s, within: 1ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: port-that-a-stub-does-not-serve
before: ../pod.yaml
controllers:
  caller:
    command:
      - sh
      - -c
      - |
        ip=$(kubectl wait pod/p --for=condition=Ready -o jsonpath={.status.podIP})
        curl -sS --noproxy '*' http://$ip:9187/metrics
        exec sleep 600
steps:
  - {log: controller/caller, matches: port 9187}
  - {expect: secret/s, within: 1ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: pods-that-wait
pods: [{image: broken, exitCode: 3}, {image: absent, pullFails: true}]
steps:
  - apply:
      - {apiVersion: v1, kind: Pod, metadata: {name: gpu}, spec: {nodeSelector: {gpu: "yes"}, containers: [{name: main, image: a}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: claim}, spec: {containers: [{name: main, image: a}], volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: env}, spec: {containers: [{name: main, image: a, envFrom: [{secretRef: {name: login}}]}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: files}, spec: {containers: [{name: main, image: a, volumeMounts: [{name: v, mountPath: /v}]}], volumes: [{name: v, configMap: {name: settings}}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: late}, spec: {containers: [{name: main, image: a, envFrom: [{configMapRef: {name: late}}]}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: image}, spec: {containers: [{name: main, image: absent}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: loop}, spec: {containers: [{name: main, image: broken}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: killed}, spec: {containers: [{name: main, image: a}]}}
  - {expect: pod, cel: size(self.status.conditions) > 0, count: 8}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: late}}
  - {expect: pod/late, condition: Ready}
  - {expect: pod/killed, condition: Ready}
  - kill: pod/killed
  - {expect: pod/killed, condition: Ready, cel: "self.status.containerStatuses[0].restartCount == 1"}
  - kill: pod/killed
  - {expect: pod/loop, cel: "self.status.containerStatuses[0].restartCount >= 2"}
  - {expect: secret/s, within: 1ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: pod-that-cannot-be-created
steps:
  - apply:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        selector: {matchLabels: {app: db}}
        template: {metadata: {labels: {app: db}}, spec: {serviceAccountName: db, containers: [{name: main, image: a}]}}
  - check: objects('event').exists(e, e.reason == 'FailedCreate')
  - {expect: secret/s, within: 1ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: kinds-that-nothing-defines
controllers:
  asker:
    command:
      - sh
      - -c
      - |
        echo '{"apiVersion": "example.com/v1", "kind": "Monitor", "metadata": {"name": "m"}}' | kubectl create --validate=false -f -
        kubectl get --raw /apis/example.org/v1/namespaces/$SEATRIAL_NAMESPACE/routes
        kubectl get secret none
        echo asked
        exec sleep 600
steps:
  - {log: controller/asker, matches: ^asked}
  - {expect: secret/s, within: 1ms}
