apiVersion: seatrial.dev/v1
kind: Scenario
description: On an old view, the operator hands a SolrCloud's objects to its deleted namesake, and they are collected.
extends: setup.yaml
steps:
  - apply: &cloud
      apiVersion: solr.apache.org/v1beta1
      kind: SolrCloud
      metadata: {name: search}
      spec:
        replicas: 1
        zookeeperRef: {connectionInfo: {internalConnectionString: "zookeeper:2181"}}
        scaling: {vacatePodsOnScaleDown: false, populatePodsOnScaleUp: false}
        updateStrategy: {method: StatefulSet}
  - &ready
    expect: solrcloud/search
    match: {status: {readyReplicas: 1}}
  - settle: 1s
  - mark: first
  - delete: solrcloud/search
  - absent: pod/search-solrcloud-0
  - apply: *cloud
  - *ready
  - expect: sts/search-solrcloud
    as: set
  - {inject: rewind, when: {resource: solrclouds}, to: first, for: 10s}
  - expect: sts/search-solrcloud
    cel: self.metadata.uid == set.metadata.uid
    for: 10s
