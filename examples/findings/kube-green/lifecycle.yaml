apiVersion: seatrial.dev/v1
kind: Scenario
description: A Deployment is put to sleep, and woken by a change of the schedule.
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
  - &awake
    expect: deployment/web
    match: {status: {readyReplicas: 2}}
  # What is due within a minute is done at once, so "*:*" means now.
  - apply:
      apiVersion: kube-green.com/v1alpha1
      kind: SleepInfo
      metadata: {name: nights}
      spec:
        weekdays: "*"
        sleepAt: "*:*"
        excludeRef: [{matchLabels: {control-plane: controller-manager}}]
  - expect: deployment/web
    match: {spec: {replicas: 0}}
  - expect: secret/sleepinfo-nights
  - patch: sleepinfo/nights
    merge: {spec: {wakeUpAt: "*:*"}}
  - *awake
  - delete: sleepinfo/nights
  - absent: secret/sleepinfo-nights
