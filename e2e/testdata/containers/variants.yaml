apiVersion: seatrial.dev/v1
kind: Setup
description: Adds images that differ in their config.
extends: box.yaml
images:
  variant.invalid/*: {archive: variants.tar}
