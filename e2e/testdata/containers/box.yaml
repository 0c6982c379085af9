apiVersion: seatrial.dev/v1
kind: Setup
description: Every pod runs in containers. The test makes the archive.
images:
  box.invalid/box: {archive: box.tar}
pods:
  - {image: "*.invalid/*", runtime: container}
