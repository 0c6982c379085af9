apiVersion: seatrial.dev/v1
kind: Scenario
description: After a crash between scaling a Deployment down and recording its size, it is never scaled up again.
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
  - {inject: crash-after, when: {verb: patch, resource: deployments}}
  - apply:
      apiVersion: kube-green.com/v1alpha1
      kind: SleepInfo
      metadata: {name: nights}
      spec:
        weekdays: "*"
        sleepAt: "*:*"
        excludeRef: [{matchLabels: {control-plane: controller-manager}}]
  - expect: secret/sleepinfo-nights
  - patch: sleepinfo/nights
    merge: {spec: {wakeUpAt: "*:*"}}
  - expect: sleepinfo/nights
    match: {status: {operation: WAKE_UP}}
  - expect: deployment/web
    match: {spec: {replicas: 2}}
    within: 10s
