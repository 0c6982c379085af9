apiVersion: seatrial.dev/v1
kind: Scenario
description: Every verb and option, for the parser alone.
extends: setup.yaml
tags: [slow, mysql, slow]
timeout: 2m
isolation: cluster
always:
  - name: one primary
    check: objects('pod', 'role=primary').size() <= 1
    mayBeEmpty: true
never:
  - expect: pod
    cel: self.metadata.uid == old.metadata.uid
steps:
  - apply: widget.yaml
    as: first
  - apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {cel: "${{ vars.size }}", v: 8.10}}
      - widget.yaml
    rejected: immutable
    within: 0s
  - mark: begun
  - expect: pod
    labels: role in (primary, replica)
    namespace: kube-system
    count: ${{ vars.size }}
    match: {status: {conditions: [{type: Ready, status: True}]}, spec: {nodeName: null}}
    condition: Ready=false
    cel: self.metadata.name != '${{ kept }}'
    changed: true
    within: ${{ vars.wait }}
    for: 2s
    asList: all_pods
  - absent: widgets.example.com/a
  - check: "!has(first.status) && all_pods.size() == vars.size"
  - patch: sts/db
    merge: {spec: {replicas: "${{ vars.size + 2 }}"}}
    subresource: scale
  - delete: pod/db-0
    wait: false
    cascade: orphan
    grace: 5
  - delete: pod
    labels: {tier: 1, app: web}
  - settle: 500ms
  - order:
      - {expect: pod/a, name: a first}
      - absent: pod/b
    since: begun
  - requests: controller/operator/leader
    when: {verb: write, resource: widgets/status, name: "a*"}
    since: begun
    min: 0
    max: 3
  - metric: controller/operator/1
    series: reconciles_total
    labels: result="success",code=200
    cel: value >= 1
  - log: pod/db-0
    matches: ready for connections
  - sql: pod/db-0
    query: SELECT 1 AS one
    cel: rows[0].one == 1
  - {sql: pod/db-0, query: DO SLEEP(60), background: true, rejected: true}
  - traffic: svc/db-primary
    maxOutage: 5s
  - run: kubectl get pods -n ${{ ns }} | wc -l
    stdout: 3
  - run: [false]
    exitCode: 1
  - sleep: 1s
  - kill: pod
    labels: {role: primary}
    pick: 1
    as: old
    down: true
  - start: pod/${{ old.metadata.name }}
  - {kill: apiserver, down: 5s}
  - wipe: pod/db-1
  - stop: traffic
  - {freeze: controller/operator, for: 1s}
  - resume: controller/operator
  - unready: pod/db-2
  - name: cut
    partition: controller/operator/0
    from: apiserver
    oneWay: true
  - slow: pod/db-0
    from: [traffic, {ref: pod, labels: role=replica}]
    by: 50ms
  - heal: cut
  - {inject: error, controller: operator, when: {verb: update, nth: 2}}
  - {inject: delay, controller: controller/operator/leader, by: 1s, for: 5s}
  - {inject: lag, controller: pod/agent, resource: pods, for: 1s, times: 2}
  - {inject: rewind, controller: built, to: begun}
  - chaos:
      - {kill: pod, pick: 1, down: "${{ vars.wait }}"}
      - partition: pod/${{ old.metadata.name }}
    atOnce: 2
  - heal: all
