apiVersion: seatrial.dev/v1
kind: Scenario
description: A write whose reply was a reset may have happened.
vars: {defect: false}
controllers:
  agent:
    autostart: false
    command:
      - sh
      - -c
      - |
        set -- $(kubectl config view --raw --minify -o 'jsonpath={..server} {..token} {..namespace}')
        key=name
        if ${{ vars.defect }}; then key=generateName; fi
        until curl -sSk --noproxy '*' --http1.1 -H "Authorization: Bearer $2" -H 'Content-Type: application/json' \
          -d "{\"metadata\": {\"$key\": \"password\"}}" "$1/api/v1/namespaces/$3/secrets"; do :; done
        kubectl create configmap done
        exec sleep 600
steps:
  - {reset: controller/agent, from: apiserver, times: 1}
  - start: controller/agent
  - {log: controller/agent, matches: reset by peer}
  - expect: configmap/done
always:
  - check: objects('secret').size() < 2
