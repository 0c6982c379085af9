apiVersion: seatrial.dev/v1
kind: Scenario
description: Two hundred apps start in ten waves, each app depending on two of the wave before.
extends: ../operator.yaml
tags: [slow]
vars:
  width: 20
steps:
  - apply: >-
      ${{ lists.range(10 * vars.width).map(i, {
        'apiVersion': 'seatrial.dev/v1', 'kind': 'App', 'metadata': {'name': 'app-' + string(i)},
        'spec': {
          'image': 'app:1', 'port': 8080, 'config': {'NUMBER': string(i)},
          'dependsOn': i < vars.width ? [] : [
            {'name': 'app-' + string(i - vars.width)},
            {'name': 'app-' + string((i / vars.width - 1) * vars.width + (i + 1) % vars.width)}]
        }
      }) }}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: start}
      spec:
        type: Start
        apps: ${{ lists.range(10 * vars.width).map(i, 'app-' + string(i)) }}
  - expect: appoperation/start
    match: {status: {phase: Succeeded}}
    within: 4m
  - check: object('appoperation/start').status.waves.map(wave, wave.size()) == lists.range(10).map(i, vars.width)
  - expect: pod
    condition: Ready
    count: ${{ 10 * vars.width }}
