apiVersion: seatrial.dev/v1
kind: Setup
description: Runs RabbitMQ's cluster operator. Its pods are stubs that accept any command.
vars:
  # A checkout of github.com/rabbitmq/cluster-operator, with the operator's program at bin/manager: --set source=DIR
  source: cluster-operator
network: namespaces
install: ${{ vars.source }}/config/default
controllers:
  operator:
    workload: rabbitmq-cluster-operator
    command: ["${{ vars.source }}/bin/manager"]
    # It sleeps this long while a StatefulSet is deleted.
    resync: 3s
pods:
  - container: rabbitmq
    exec: [{stdout: "true"}]
    http: [{port: 15672, body: {rabbitmq_version: 4.3.4, erlang_version: "27.3", status: ok}}]
