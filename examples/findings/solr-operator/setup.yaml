apiVersion: seatrial.dev/v1
kind: Setup
description: Runs the Solr operator, without a ZooKeeper operator. Its pods are stubs.
vars:
  # A checkout of github.com/apache/solr-operator, with the operator's program at bin/manager: --set source=DIR
  source: solr-operator
network: namespaces
install:
  - chart: ${{ vars.source }}/helm/solr-operator
    set: {zookeeper-operator.install: false, zookeeper-operator.use: false, leaderElection.enable: false}
controllers:
  operator:
    workload: solr-operator
    command: ["${{ vars.source }}/bin/manager"]
