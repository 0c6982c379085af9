---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: apps.seatrial.dev
spec:
  group: seatrial.dev
  names:
    kind: App
    listKind: AppList
    plural: apps
    singular: app
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: State
      type: string
    - jsonPath: .status.readyReplicas
      name: Ready
      type: integer
    - jsonPath: .spec.replicas
      name: Replicas
      type: integer
    - jsonPath: .spec.image
      name: Image
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: 'App is an application: a workload with its ConfigMap, Service
          and Ingress, which all bear its name.'
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: AppSpec says what to run. Nothing changes until an AppOperation
              acts on it.
            properties:
              config:
                additionalProperties:
                  type: string
                description: Config becomes a ConfigMap, which the container gets
                  as environment variables and as files in /etc/app.
                maxProperties: 256
                type: object
                x-kubernetes-validations:
                - message: a key may hold only letters, digits, '-', '_' and '.'
                  rule: self.all(k, k.matches('^[-._a-zA-Z0-9]{1,253}$'))
              dependsOn:
                description: DependsOn lists what must be ready before this app begins,
                  and must outlast it.
                items:
                  description: Dependency names an object in the App's namespace.
                  properties:
                    kind:
                      default: App
                      description: DependencyKind is the kind of object on which an
                        App depends.
                      enum:
                      - App
                      - MySQLCluster
                      type: string
                    name:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              image:
                description: Image is that of the pods' one container.
                maxLength: 1024
                pattern: ^\S+$
                type: string
              port:
                description: |-
                  Port is the TCP port on which the app listens. A pod is ready once it
                  accepts connections there. An App without a port has no Service.
                format: int32
                maximum: 65535
                minimum: 1
                type: integer
              replicas:
                default: 1
                description: Replicas is the number of pods.
                format: int32
                minimum: 0
                type: integer
              routes:
                description: Routes become an Ingress.
                items:
                  description: Route sends HTTP requests from outside the cluster
                    to an App.
                  properties:
                    host:
                      description: Host is a DNS name, which may begin with "*.".
                        The default is any host.
                      maxLength: 253
                      pattern: ^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    path:
                      default: /
                      description: Path is a prefix of the request's path.
                      maxLength: 1024
                      pattern: ^/
                      type: string
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              workload:
                default: Deployment
                description: WorkloadKind is the kind of object that keeps an App's
                  pods.
                enum:
                - Deployment
                - StatefulSet
                type: string
            required:
            - image
            type: object
            x-kubernetes-validations:
            - message: routes need a port
              rule: has(self.port) || !has(self.routes) || size(self.routes) == 0
          status:
            description: AppStatus reports on an App's pods.
            properties:
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastGood:
                description: LastGood is what the app last became ready with. A failed
                  Upgrade goes back to it.
                properties:
                  config:
                    additionalProperties:
                      type: string
                    description: Config becomes a ConfigMap, which the container gets
                      as environment variables and as files in /etc/app.
                    maxProperties: 256
                    type: object
                    x-kubernetes-validations:
                    - message: a key may hold only letters, digits, '-', '_' and '.'
                      rule: self.all(k, k.matches('^[-._a-zA-Z0-9]{1,253}$'))
                  image:
                    description: Image is that of the pods' one container.
                    maxLength: 1024
                    pattern: ^\S+$
                    type: string
                  port:
                    description: |-
                      Port is the TCP port on which the app listens. A pod is ready once it
                      accepts connections there. An App without a port has no Service.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  replicas:
                    default: 1
                    description: Replicas is the number of pods.
                    format: int32
                    minimum: 0
                    type: integer
                  routes:
                    description: Routes become an Ingress.
                    items:
                      description: Route sends HTTP requests from outside the cluster
                        to an App.
                      properties:
                        host:
                          description: Host is a DNS name, which may begin with "*.".
                            The default is any host.
                          maxLength: 253
                          pattern: ^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        path:
                          default: /
                          description: Path is a prefix of the request's path.
                          maxLength: 1024
                          pattern: ^/
                          type: string
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  workload:
                    default: Deployment
                    description: WorkloadKind is the kind of object that keeps an
                      App's pods.
                    enum:
                    - Deployment
                    - StatefulSet
                    type: string
                required:
                - image
                type: object
              readyReplicas:
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name must be a DNS label of at most 52 characters that begins
            with a letter
          rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,50}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
