apiVersion: seatrial.dev/v1
kind: Scenario
name: kustomization
matrix: {isolation: [namespace, cluster]}
isolation: ${{ vars.isolation }}
install: ../install
controllers:
  copier: {func: copier, workload: my-copier}
steps:
  - apply: ../source.yaml
  - expect: secret/a
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: banned}}
    rejected: that name is banned
  - run: "kubectl get service/my-metrics -n ${{ vars.isolation == 'cluster' ? 'copier-system' : ns }}"
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: workload-arguments
install: ../install
controllers:
  echo: {command: ../install/echo.sh, args: --own, workload: my-copier}
steps:
  - log: controller/echo
    matches: ^got serve --level=high --service=my-metrics --patched --own$
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: helm-upgrades
pods: [{image: failing, exitCode: 1}]
steps:
  - {helm: install, chart: ../install/chart, set: {names: [a, b], hook: passing}, wait: true}
  - {expect: configmap/b, match: {data: {found: "false"}}}
  - {helm: upgrade, chart: ../install/chart, set: {names: [a], hook: failing}, rejected: pre-upgrade hooks failed}
  - {expect: configmap/b, match: {data: {found: "false"}}}
  - {helm: upgrade, chart: ../install/chart, set: {names: [a]}}
  - {expect: configmap/a, match: {data: {found: "true"}}}
  - absent: configmap/b
  - absent: secret
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: hooks-of-an-installation
install: ../install/hooks.yaml
steps:
  - check: >-
      object('job/light').status.succeeded == 1 && object('pod/heavy').status.phase == 'Succeeded' &&
      int(object('job/light').metadata.resourceVersion) < int(object('pod/heavy').metadata.resourceVersion)
    within: 1ms
