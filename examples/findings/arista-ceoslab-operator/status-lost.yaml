apiVersion: seatrial.dev/v1
kind: Scenario
description: The error of a write of the status is dropped, so a device that runs never says so.
extends: setup.yaml
steps:
  - {inject: error, when: {verb: update, resource: ceoslabdevices/status}, for: 5s}
  - apply: {apiVersion: ceoslab.arista.com/v1alpha1, kind: CEosLabDevice, metadata: {name: switch}, spec: {}}
  - expect: pod/switch
    condition: Ready
  - expect: ceoslabdevice/switch
    match: {status: {status: success}}
    within: 40s
