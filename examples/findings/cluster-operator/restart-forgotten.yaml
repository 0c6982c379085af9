apiVersion: seatrial.dev/v1
kind: Scenario
description: After a crash between writing a new configuration and noting that, the members are never restarted to read it.
extends: setup.yaml
steps:
  - apply:
      apiVersion: rabbitmq.com/v1beta1
      kind: RabbitmqCluster
      metadata: {name: mq}
      spec: {replicas: 1}
  - expect: rabbitmqcluster/mq
    condition: ReconcileSuccess
  - settle: 2s
  - {inject: crash-after, when: {verb: update, resource: configmaps, name: mq-server-conf}}
  - patch: rabbitmqcluster/mq
    merge: {spec: {rabbitmq: {additionalConfig: "channel_max = 100"}}}
  - expect: pod/mq-server-0
    cel: "'rabbitmq.com/lastRestartAt' in self.metadata.?annotations.orValue({})"
    within: 25s
