apiVersion: seatrial.dev/v1
kind: Scenario
description: ApplyRules changes Services and Ingresses, removes those that are retired, and restarts no pod.
extends: setup/running-chain.yaml
always:
  - expect: deployment/api
    match: {metadata: {generation: 1}}
  - expect: deployment/web
    match: {metadata: {generation: 1}}
  - expect: statefulset/db
    match: {metadata: {generation: 1}}
steps:
  - patch: app/db
    merge: {spec: {port: null}}
  - patch: app/api
    merge: {spec: {port: 9090, routes: [{host: api.example.com, path: /v1}, {host: api.example.com, path: /v2}]}}
  - patch: app/web
    merge: {spec: {routes: null, config: {THEME: dark}}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: rules}
      spec: {type: ApplyRules, apps: [db, api, web]}
  - expect: appoperation/rules
    match: {status: {phase: Succeeded}}
  - absent: service/db
  - expect: service/api
    cel: self.spec.ports.map(p, p.port) == [9090]
  - expect: ingress/api
    cel: self.spec.rules.map(r, r.http.paths.map(p, p.path)) == [['/v1', '/v2']]
  - absent: ingress/web
  - expect: service/web
  - expect: configmap/web
    match: {data: {THEME: null}}
