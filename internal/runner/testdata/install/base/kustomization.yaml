resources: [objects.yaml, ../policy.yaml]
configMapGenerator:
  - {name: settings, literals: [LEVEL=high]}
