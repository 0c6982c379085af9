apiVersion: seatrial.dev/v1
kind: Scenario
description: A RabbitmqCluster is created, and given a setting that needs a restart.
extends: setup.yaml
steps:
  - apply:
      apiVersion: rabbitmq.com/v1beta1
      kind: RabbitmqCluster
      metadata: {name: mq}
      spec: {replicas: 1}
  - expect: rabbitmqcluster/mq
    condition: ReconcileSuccess
  - patch: rabbitmqcluster/mq
    merge: {spec: {rabbitmq: {additionalConfig: "channel_max = 100"}}}
  - expect: configmap/mq-server-conf
    cel: self.data.exists(file, self.data[file].contains('channel_max'))
