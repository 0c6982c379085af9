apiVersion: seatrial.dev/v1
kind: Scenario
description: Apps that depend on a MySQL cluster start in order, ride out a failover, and stop in reverse.
extends: ../apps/setup/ordered.yaml
tags: [mysql]
always:
  - check: objects('pod', 'seatrial.dev/role=primary').size() <= 1
steps:
  - apply: ../mysql/cluster.yaml
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: api}
      spec: {image: "slow:1", port: 8080, config: {DATABASE: db-primary}, dependsOn: [{kind: MySQLCluster, name: db}]}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: web}
      spec: {image: "slow:1", port: 80, routes: [{host: shop.example.com}], dependsOn: [{name: api}]}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: start}
      spec: {type: Start, apps: [web, api]}
  - order:
      - {expect: mysqlcluster/db, condition: Available}
      - expect: deployment/api
      - expect: deployment/web
      - {expect: appoperation/start, match: {status: {phase: Succeeded}}}
    within: 2m
  - expect: mysqlcluster/db
    condition: Healthy
  - expect: pod
    labels: seatrial.dev/app
    asList: before

  - traffic: service/db-primary
  - kill: pod
    labels: {seatrial.dev/role: primary}
    as: old
    down: true
  - expect: mysqlcluster/db
    cel: self.status.primary != old.metadata.name
    condition: Available
  - stop: traffic
  - name: the apps still have the same pods
    expect: pod
    labels: seatrial.dev/app
    condition: Ready
    cel: before.exists(pod, pod.metadata.uid == self.metadata.uid)
    count: 2

  - mark: recovered
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: stop}
      spec: {type: Stop, apps: [api, web]}
  - order:
      - absent: deployment/web
      - absent: deployment/api
      - {expect: appoperation/stop, match: {status: {phase: Succeeded}}}
    since: recovered
