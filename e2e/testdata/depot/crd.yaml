apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: depots.example.com
spec:
  group: example.com
  names: {kind: Depot, plural: depots}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                tier: {type: string, enum: [bronze, silver, gold], default: bronze}
                motto: {type: string}
                priorityClassName: {type: string}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
