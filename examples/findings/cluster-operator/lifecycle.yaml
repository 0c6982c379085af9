apiVersion: seatrial.dev/v1
kind: Scenario
description: A RabbitmqCluster is created, reconfigured, given more storage, deleted and created again.
extends: setup.yaml
steps:
  - apply: &cluster
      apiVersion: rabbitmq.com/v1beta1
      kind: RabbitmqCluster
      metadata: {name: mq}
      spec: {replicas: 1, persistence: {storage: 1Gi}}
  - &ready
    expect: rabbitmqcluster/mq
    condition: ReconcileSuccess
  - patch: rabbitmqcluster/mq
    merge: {spec: {rabbitmq: {additionalConfig: "channel_max = 100"}}}
  - expect: configmap/mq-server-conf
    cel: self.data.exists(file, self.data[file].contains('channel_max'))
  - expect: rabbitmqcluster/mq
    match: {status: {observedGeneration: "${{ object('rabbitmqcluster/mq').metadata.generation }}"}}
  - patch: rabbitmqcluster/mq
    merge: {spec: {persistence: {storage: 2Gi}}}
  - expect: sts/mq-server
    match: {spec: {volumeClaimTemplates: [{spec: {resources: {requests: {storage: 2Gi}}}}]}}
  - delete: rabbitmqcluster/mq
  - absent: pod/mq-server-0
  - apply: *cluster
  - *ready
