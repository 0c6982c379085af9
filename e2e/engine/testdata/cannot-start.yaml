apiVersion: seatrial.dev/v1
kind: Scenario
description: The engine creates the container and cannot start it.
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: db}
      spec:
        containers: [{name: mysql, image: "mysql:8.4", command: [no-such-program]}]
  - {expect: pod/db, condition: Ready, within: 30s}
