resources: [objects.yaml]
configMapGenerator:
  - {name: settings, literals: [LEVEL=high]}
