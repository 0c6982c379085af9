apiVersion: seatrial.dev/v1
kind: Scenario
description: The operator's webhooks fill in a color and refuse to leave a widget without pods, even across a crash.
extends: widgets.yaml
webhooks: [../../../../../examples/widget-operator/config/webhook]
controllers:
  operator:
    args:
      - --bug=${{ vars.bug }}
      - --webhook-cert-path=${{ certDir }}
      - --webhook-host=127.0.0.1
      - --webhook-port=${{ port('webhook') }}
    webhook:
      port: ${{ port('webhook') }}
steps:
  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}
  - expect: widget/a
    match: {spec: {color: grey}}
  - kill: controller/operator
  - patch: widget/a
    merge: {spec: {size: 0}}
    rejected: must keep one
