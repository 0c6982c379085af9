image: example.com/widget-operator
replicas: 1
# A mistake for the operator to make on purpose.
bug: none
# An admission policy refuses larger widgets.
maxSize: 10
webhook:
  enabled: true
  # Who makes its certificate: cert-manager or helm.
  issuer: cert-manager
