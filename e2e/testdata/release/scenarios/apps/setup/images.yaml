apiVersion: seatrial.dev/v1
kind: Setup
description: Gives the apps' images their behaviour. Any other image is ready at once.
extends: ../../operator.yaml
pods:
  # Long enough that an operator which does not wait is seen not to. No scenario passes because of it.
  - image: "slow:*"
    readyAfter: 150ms
    stopAfter: 150ms
  - image: "broken:*"
    neverReady: true
