apiVersion: seatrial.dev/v1
kind: Scenario
name: names-are-bound-and-expanded
vars: {size: 2}
before:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: early}, data: {where: "${{ ns }}"}}
steps:
  - apply: ../web.yaml
    as: first
  - patch: deploy/web
    merge: {spec: {replicas: "${{ vars.size }}"}}
  - expect: deploy/web
    cel: self.metadata.generation == first.metadata.generation + 1 && self.status.readyReplicas == 2
  - expect: pod
    count: 2
    asList: pods
  - check: pods.size() == 2 && object('cm/early').data.where == ns && object('cm/none') == null
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: text}, data: {a: "$${{ x }} ${HOME}", b: "${{ pods[0].metadata.name }}"}}
  - check: object('cm/text').data.a == '$' + '{{ x }} $' + '{HOME}' && object('cm/text').data.b.startsWith('web-')
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: rejections-are-expected
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: Not_A_Name}}
    rejected: RFC 1123
  - apply: ../pod.yaml
  - patch: pod/p
    merge: {spec: {restartPolicy: Never}}
    rejected: may not change
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: deletions-cascade-as-asked
steps:
  - apply: ../web.yaml
  - {expect: pod, count: 3}
  - {delete: deploy/web, cascade: orphan}
  - {expect: replicaset, cel: "!has(self.metadata.ownerReferences)"}
  - {delete: replicaset, cascade: foreground}
  - check: objects('pod').size() == 0
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: a-deletion-need-not-be-waited-for
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}
  - {delete: cm/held, wait: false}
  - {expect: cm/held, cel: has(self.metadata.deletionTimestamp)}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: commands-get-kubectl-and-the-namespace
steps:
  - run: kubectl create configmap made --from-literal=a=b
  - {expect: cm/made, match: {data: {a: b}}}
  - run: [kubectl, get, configmaps, --all-namespaces, --field-selector=metadata.name=made, -o, name]
    stdout: ^configmap/made$
  - {run: exit 3, exitCode: 3}
