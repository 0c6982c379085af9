---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: appoperations.seatrial.dev
spec:
  group: seatrial.dev
  names:
    kind: AppOperation
    listKind: AppOperationList
    plural: appoperations
    shortNames:
    - appop
    singular: appoperation
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: AppOperation starts, stops or changes some Apps, once, in the
          order of their dependencies.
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
            description: AppOperationSpec says what to do. Only timeout and cancel
              may change.
            properties:
              apps:
                description: Apps names the Apps to act on, in any order.
                items:
                  maxLength: 63
                  minLength: 1
                  type: string
                maxItems: 5000
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: apps cannot be changed; create another operation
                  rule: self == oldSelf
              cancel:
                description: Cancel ends the operation. Apps that it has finished
                  with stay as they are.
                type: boolean
              force:
                default: false
                description: Force lets a Stop go ahead although running apps depend
                  on those that it stops.
                type: boolean
                x-kubernetes-validations:
                - message: force cannot be changed; create another operation
                  rule: self == oldSelf
              timeout:
                description: Timeout counts from when the operation begins to run.
                  The operator has a flag for the default.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: timeout must be a positive duration such as 10m
                  rule: duration(self) > duration('0s')
              type:
                description: OperationType says what an AppOperation does.
                enum:
                - Start
                - Stop
                - Restart
                - Upgrade
                - Scale
                - ApplyRules
                - ApplyConfig
                type: string
                x-kubernetes-validations:
                - message: type cannot be changed; create another operation
                  rule: self == oldSelf
            required:
            - apps
            - type
            type: object
          status:
            description: AppOperationStatus is both a report and the operator's durable
              record, from which a successor resumes.
            properties:
              finishedAt:
                format: date-time
                type: string
              log:
                description: Log holds the latest entries, oldest first.
                items:
                  description: LogEntry says how one step went for one app.
                  properties:
                    app:
                      type: string
                    message:
                      type: string
                    outcome:
                      description: Outcome is one of the final phases.
                      enum:
                      - Pending
                      - Running
                      - Succeeded
                      - Failed
                      - TimedOut
                      - Cancelled
                      type: string
                    step:
                      description: Step is one walk of an operation through its waves.
                      enum:
                      - Plan
                      - Start
                      - Stop
                      - Upgrade
                      - Scale
                      - ApplyRules
                      - ApplyConfig
                      - Undo
                      type: string
                    time:
                      format: date-time
                      type: string
                  required:
                  - outcome
                  - step
                  - time
                  type: object
                maxItems: 50
                type: array
                x-kubernetes-list-type: atomic
              message:
                description: Message says what the operation waits for, or why it
                  did not succeed.
                type: string
              phase:
                description: Phase is where an operation is in its life.
                enum:
                - Pending
                - Running
                - Succeeded
                - Failed
                - TimedOut
                - Cancelled
                type: string
              progress:
                description: Progress is set while the operation runs.
                properties:
                  apps:
                    description: Apps are those of that wave.
                    items:
                      description: AppProgress is one app's part of a wave.
                      properties:
                        awaits:
                          description: Awaits is the dependency that holds it up.
                          properties:
                            kind:
                              default: App
                              description: DependencyKind is the kind of object on
                                which an App depends.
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
                        error:
                          description: Error is that of the latest attempt, which
                            is repeated.
                          type: string
                        generation:
                          description: Generation is that of the App when the step
                            last wrote its objects.
                          format: int64
                          type: integer
                        name:
                          type: string
                        state:
                          description: AppState is where one app is in a step.
                          enum:
                          - Waiting
                          - Working
                          - Done
                          type: string
                      required:
                      - name
                      - state
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  step:
                    description: Step is one walk of an operation through its waves.
                    enum:
                    - Plan
                    - Start
                    - Stop
                    - Upgrade
                    - Scale
                    - ApplyRules
                    - ApplyConfig
                    - Undo
                    type: string
                  undo:
                    description: Undo is set during the step of that name.
                    properties:
                      incomplete:
                        description: Incomplete is set once an app could not be put
                          back.
                        type: boolean
                      message:
                        type: string
                      phase:
                        description: Phase is where an operation is in its life.
                        enum:
                        - Pending
                        - Running
                        - Succeeded
                        - Failed
                        - TimedOut
                        - Cancelled
                        type: string
                      since:
                        format: date-time
                        type: string
                    required:
                    - message
                    - phase
                    - since
                    type: object
                  wave:
                    description: Wave is an index into status.waves.
                    format: int32
                    minimum: 0
                    type: integer
                required:
                - step
                - wave
                type: object
              sequence:
                description: Sequence orders operations that were created within one
                  second.
                type: string
              startedAt:
                format: date-time
                type: string
              waves:
                description: Waves holds the apps that go together, in the order in
                  which they go. A Restart stops them in reverse.
                items:
                  items:
                    type: string
                  type: array
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
