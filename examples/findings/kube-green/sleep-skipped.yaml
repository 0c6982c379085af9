apiVersion: seatrial.dev/v1
kind: Scenario
description: A list that fails is taken for an empty one, and the sleep counts as done.
extends: setup.yaml
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 2
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: [{name: web, image: web}]}
  - expect: deployment/web
    match: {status: {readyReplicas: 2}}
  - {inject: error, when: {verb: list, resource: deployments}}
  - apply:
      apiVersion: kube-green.com/v1alpha1
      kind: SleepInfo
      metadata: {name: nights}
      spec:
        weekdays: "*"
        sleepAt: "*:*"
        excludeRef: [{matchLabels: {control-plane: controller-manager}}]
  - expect: secret/sleepinfo-nights
  - expect: deployment/web
    match: {spec: {replicas: 0}}
    within: 10s
