apiVersion: seatrial.dev/v1
kind: Scenario
description: A controller that hears of a change, and cannot write, must try again.
vars: {defect: false}
controllers:
  agent:
    command:
      - sh
      - -c
      - |
        kubectl get configmaps --watch -o name | while read -r name; do
          echo "saw $name"
          [ "$name" = configmap/order ] || continue
          if ! timeout 0.3 kubectl create secret generic order; then
            echo the write failed
            ${{ vars.defect }} || kubectl create secret generic order
          fi
          kubectl create serviceaccount done
        done
steps:
  - {requests: controller/agent, when: {verb: watch}, min: 1}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: first}}
  - {log: controller/agent, matches: saw configmap/first}
  - {partition: controller/agent, from: apiserver, oneWay: true}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: order}}
  - {log: controller/agent, matches: the write failed}
  - heal: all
  - expect: serviceaccount/done
always:
  - check: objects('serviceaccount').all(a, a.metadata.name != 'done') || objects('secret').size() == 1
