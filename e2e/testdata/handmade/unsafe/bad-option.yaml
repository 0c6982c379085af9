apiVersion: seatrial.dev/v1
kind: Scenario
description: A server that refuses its options crash-loops, and the verdict says why.
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: db}
      spec:
        containers:
          - {name: mysql, image: "mysql:8.4", args: [--binlog-format=BRAILLE], env: [{name: MYSQL_ROOT_PASSWORD, value: secret}]}
  - expect: pod/db
    cel: self.status.containerStatuses[0].restartCount > 0
    within: 1m
  - expect: pod/db
    condition: Ready
    within: 10ms
