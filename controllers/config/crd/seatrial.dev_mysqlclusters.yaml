---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: mysqlclusters.seatrial.dev
spec:
  group: seatrial.dev
  names:
    kind: MySQLCluster
    listKind: MySQLClusterList
    plural: mysqlclusters
    shortNames:
    - mysql
    singular: mysqlcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.primary
      name: Primary
      type: string
    - jsonPath: .spec.replicas
      name: Replicas
      type: integer
    - jsonPath: .status.analysis
      name: Analysis
      type: string
    - jsonPath: .status.errant
      name: Errant
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: MySQLCluster is a primary and its semi-synchronous replicas.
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
            default: {}
            description: MySQLClusterSpec says what to run.
            properties:
              backup:
                description: Backup has the cluster backed up on a schedule.
                properties:
                  keep:
                    default: 7
                    description: Keep is how many backups stay in the store.
                    format: int32
                    minimum: 1
                    type: integer
                  schedule:
                    description: Schedule is a CronJob's.
                    maxLength: 256
                    minLength: 1
                    type: string
                  store:
                    description: BackupStore is where backups lie, each cluster's
                      under NAMESPACE/NAME.
                    properties:
                      claimName:
                        description: ClaimName names a PersistentVolumeClaim.
                        maxLength: 253
                        minLength: 1
                        type: string
                      s3:
                        description: S3Store is a bucket of an S3-compatible store.
                        properties:
                          bucket:
                            maxLength: 63
                            minLength: 3
                            type: string
                          caBundle:
                            description: CABundle holds, in PEM, the authorities that
                              vouch for the endpoint in place of the public ones.
                            maxLength: 32768
                            type: string
                          endpoint:
                            description: Endpoint is a URL without a path, such as
                              https://s3.eu-west-1.amazonaws.com.
                            maxLength: 300
                            pattern: ^https?://[^/@?#\s]+/?$
                            type: string
                          region:
                            description: Region is asked of the store if unset.
                            maxLength: 63
                            type: string
                          secretName:
                            description: SecretName names a Secret with the keys AWS_ACCESS_KEY_ID
                              and AWS_SECRET_ACCESS_KEY.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - bucket
                        - endpoint
                        - secretName
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: give either claimName or s3
                      rule: has(self.claimName) != has(self.s3)
                  timeoutSeconds:
                    default: 43200
                    description: TimeoutSeconds is how long one backup may take, with
                      all its tries.
                    format: int64
                    minimum: 1
                    type: integer
                required:
                - schedule
                - store
                type: object
              config:
                additionalProperties:
                  type: string
                description: Config holds my.cnf settings for mysqld. A change restarts
                  the members one at a time.
                maxProperties: 256
                type: object
                x-kubernetes-validations:
                - message: a key must be the name of a mysqld option
                  rule: self.all(k, k.matches('^[A-Za-z][A-Za-z0-9_.-]{0,127}$'))
              errantPolicy:
                default: Quarantine
                description: ErrantPolicy is Quarantine, which keeps an errant member's
                  data for people to examine, or Reclone, which rebuilds it.
                enum:
                - Quarantine
                - Reclone
                type: string
              failoverBlock:
                description: FailoverBlock is how long an unacknowledged recovery
                  holds off the next failover.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: failoverBlock must be a duration such as 10m
                  rule: duration(self) >= duration('0s')
              image:
                default: mysql:8.4
                description: Image keeps the contract of the stock mysql image.
                minLength: 1
                type: string
              offline:
                description: Offline removes the pods and keeps the volumes.
                type: boolean
              passwordGeneration:
                description: PasswordGeneration is raised to have every password in
                  the cluster's Secret replaced.
                format: int64
                minimum: 0
                type: integer
              replicas:
                default: 3
                description: Replicas is the number of members, the primary included.
                enum:
                - 1
                - 3
                - 5
                - 7
                format: int32
                type: integer
              resources:
                description: Resources are those of the mysqld container.
                properties:
                  claims:
                    description: |-
                      Claims lists the names of resources, defined in spec.resourceClaims,
                      that are used by this container.

                      This field depends on the
                      DynamicResourceAllocation feature gate.

                      This field is immutable. It can only be set for containers.
                    items:
                      description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                      properties:
                        name:
                          description: |-
                            Name must match the name of one entry in pod.spec.resourceClaims of
                            the Pod where this field is used. It makes that resource available
                            inside a container.
                          type: string
                        request:
                          description: |-
                            Request is the name chosen for a request in the referenced claim.
                            If empty, everything from the claim is made available, otherwise
                            only the result of this request.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  limits:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Limits describes the maximum amount of compute resources allowed.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    type: object
                  requests:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Requests describes the minimum amount of compute resources required.
                      If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                      otherwise to an implementation-defined value. Requests cannot exceed Limits.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    type: object
                type: object
              restore:
                description: Restore has a new cluster begin with another's data.
                  It cannot be changed.
                properties:
                  cluster:
                    description: Cluster names the cluster that was backed up.
                    maxLength: 63
                    pattern: ^[a-z0-9][-a-z0-9]*$
                    type: string
                  namespace:
                    description: Namespace is that cluster's, if it is another.
                    maxLength: 63
                    pattern: ^[a-z0-9][-a-z0-9]*$
                    type: string
                  store:
                    description: BackupStore is where backups lie, each cluster's
                      under NAMESPACE/NAME.
                    properties:
                      claimName:
                        description: ClaimName names a PersistentVolumeClaim.
                        maxLength: 253
                        minLength: 1
                        type: string
                      s3:
                        description: S3Store is a bucket of an S3-compatible store.
                        properties:
                          bucket:
                            maxLength: 63
                            minLength: 3
                            type: string
                          caBundle:
                            description: CABundle holds, in PEM, the authorities that
                              vouch for the endpoint in place of the public ones.
                            maxLength: 32768
                            type: string
                          endpoint:
                            description: Endpoint is a URL without a path, such as
                              https://s3.eu-west-1.amazonaws.com.
                            maxLength: 300
                            pattern: ^https?://[^/@?#\s]+/?$
                            type: string
                          region:
                            description: Region is asked of the store if unset.
                            maxLength: 63
                            type: string
                          secretName:
                            description: SecretName names a Secret with the keys AWS_ACCESS_KEY_ID
                              and AWS_SECRET_ACCESS_KEY.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - bucket
                        - endpoint
                        - secretName
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: give either claimName or s3
                      rule: has(self.claimName) != has(self.s3)
                  time:
                    description: Time is the point to go back to, in RFC 3339; that
                      of the newest backup if unset.
                    format: date-time
                    maxLength: 64
                    type: string
                required:
                - cluster
                - store
                type: object
              storage:
                anyOf:
                - type: integer
                - type: string
                default: 10Gi
                description: Storage is the size of each member's volume. It may be
                  raised where the class allows expansion.
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: storage must be positive
                  rule: quantity(string(self)).isGreaterThan(quantity('0'))
              storageClassName:
                description: StorageClassName is the class of those volumes; the default
                  class if unset.
                maxLength: 253
                type: string
            type: object
            x-kubernetes-validations:
            - message: storageClassName cannot be changed
              rule: has(self.storageClassName) == has(oldSelf.storageClassName) &&
                (!has(self.storageClassName) || self.storageClassName == oldSelf.storageClassName)
            - message: restore cannot be changed; create another cluster
              rule: has(self.restore) == has(oldSelf.restore) && (!has(self.restore)
                || self.restore == oldSelf.restore)
          status:
            description: |-
              MySQLClusterStatus is both a report and the operator's durable record: a
              successor resumes from Primary, Size, Sound, Errant and Handover.
            properties:
              analysis:
                description: Analysis names the trouble that a primary is in, in Orchestrator's
                  terms.
                enum:
                - NoProblem
                - UnreachablePrimary
                - DeadPrimary
                - DeadPrimaryAndSomeReplicas
                - LockedSemiSyncPrimary
                type: string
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
              errant:
                description: Errant names the pods that hold a transaction which the
                  primary lacks.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
              failovers:
                description: Failovers counts all that the cluster has had.
                format: int64
                type: integer
              handover:
                description: Handover is set from when a failover or switchover begins
                  until the next primary is chosen.
                properties:
                  kind:
                    description: HandoverKind tells a forced change of primary from
                      a planned one.
                    enum:
                    - Failover
                    - Switchover
                    type: string
                  reason:
                    type: string
                  since:
                    format: date-time
                    type: string
                required:
                - kind
                - reason
                - since
                type: object
              members:
                description: Members is what each server says of itself.
                items:
                  description: MemberStatus is what one server says of itself.
                  properties:
                    conditions:
                      items:
                        description: Condition contains details for one aspect of
                          the current state of this API Resource.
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
                            description: status of the condition, one of True, False,
                              Unknown.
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
                    name:
                      description: Name is the pod's.
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              notices:
                description: Notices lists the latest changes of the record, oldest
                  first. Each becomes an Event.
                items:
                  description: Notice is an Event that is stored together with the
                    change that it tells of.
                  properties:
                    message:
                      type: string
                    reason:
                      type: string
                    time:
                      format: date-time
                      type: string
                  required:
                  - message
                  - reason
                  - time
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              passwordGeneration:
                description: PasswordGeneration reaches the spec's once the servers
                  no longer take the old passwords.
                format: int64
                type: integer
              primary:
                description: Primary names the only pod that may be made writable.
                type: string
              recoveries:
                description: Recoveries lists the latest failovers, oldest first.
                items:
                  description: Recovery is one failover.
                  properties:
                    acknowledged:
                      type: boolean
                    detected:
                      description: Detected is when the primary was found to have
                        failed.
                      format: date-time
                      type: string
                    from:
                      type: string
                    promoted:
                      description: Promoted is when its successor was chosen.
                      format: date-time
                      type: string
                    reason:
                      type: string
                    to:
                      type: string
                  required:
                  - detected
                  - from
                  - promoted
                  - reason
                  - to
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              size:
                description: Size is the number of members that count towards a quorum.
                  It follows spec.replicas two at a time.
                enum:
                - 1
                - 3
                - 5
                - 7
                format: int32
                type: integer
              sound:
                description: Sound lists the members that still hold whatever they
                  have acknowledged.
                items:
                  description: SoundMember ties a member to the data directory with
                    which it caught up.
                  properties:
                    name:
                      type: string
                    serverUUID:
                      description: ServerUUID changes when the member's volume is
                        emptied.
                      type: string
                  required:
                  - name
                  - serverUUID
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              state:
                description: ClusterState sums up a cluster.
                enum:
                - Healthy
                - Degraded
                - Failed
                - Lost
                - Incomplete
                - Offline
                type: string
              switchovers:
                description: Switchovers counts all that the cluster has had.
                format: int64
                type: integer
            type: object
        type: object
        x-kubernetes-validations:
        - message: the name must be a DNS label of at most 52 characters that begins
            with a letter
          rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,50}[a-z0-9])?$')
        - fieldPath: .spec.storage
          message: storage cannot be lowered
          rule: quantity(string(self.spec.storage)).compareTo(quantity(string(oldSelf.spec.storage)))
            >= 0 || has(oldSelf.status) && has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c,
            c.reason == 'CannotGrow')
    served: true
    storage: true
    subresources:
      status: {}
