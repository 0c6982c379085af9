namespace: copier-system
namePrefix: my-
resources: [base]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --patched}
replacements:
  - source: {kind: Service}
    targets: [{select: {kind: Deployment}, fieldPaths: ['spec.template.spec.containers.0.env.[name=SERVICE].value']}]
