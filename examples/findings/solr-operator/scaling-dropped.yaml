apiVersion: seatrial.dev/v1
kind: Scenario
description: The error of a failed scaling is overwritten, so nothing tries again.
extends: setup.yaml
steps:
  - apply:
      apiVersion: solr.apache.org/v1beta1
      kind: SolrCloud
      metadata: {name: search}
      spec:
        replicas: 1
        zookeeperRef: {connectionInfo: {internalConnectionString: "zookeeper:2181"}}
        scaling: {vacatePodsOnScaleDown: false, populatePodsOnScaleUp: false}
        updateStrategy: {method: StatefulSet}
  - expect: solrcloud/search
    match: {status: {readyReplicas: 1}}
  - settle: 1s
  - {inject: error, when: {verb: patch, resource: statefulsets}}
  - patch: solrcloud/search
    merge: {spec: {replicas: 2}}
  - expect: solrcloud/search
    match: {status: {readyReplicas: 2}}
    within: 20s
