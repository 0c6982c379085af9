# One object of each kind that controllers commonly write.
- {apiVersion: v1, kind: Pod, spec: {containers: [{name: c, image: i, resources: {limits: {cpu: 1}}}]}}
- {apiVersion: v1, kind: Service, spec: {type: LoadBalancer, ports: [{port: 80}]}}
- {apiVersion: v1, kind: Endpoints}
- {apiVersion: v1, kind: Secret, stringData: {k: v}}
- {apiVersion: v1, kind: Event, involvedObject: {kind: Pod, namespace: $NS}}
- {apiVersion: v1, kind: LimitRange, spec: {limits: []}}
- {apiVersion: v1, kind: ResourceQuota}
- {apiVersion: v1, kind: Node}
- {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
- {apiVersion: v1, kind: PersistentVolume, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /d}}}
- apiVersion: v1
  kind: ReplicationController
  spec:
    replicas: 0
    template: &template {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}
- {apiVersion: apps/v1, kind: Deployment, spec: {replicas: 0, selector: {matchLabels: {a: b}}, template: *template}}
- {apiVersion: apps/v1, kind: DaemonSet, spec: {selector: {matchLabels: {a: b}}, template: *template}}
- apiVersion: apps/v1
  kind: StatefulSet
  spec:
    replicas: 0
    selector: {matchLabels: {a: b}}
    template: *template
    volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
- {apiVersion: batch/v1, kind: Job, spec: &job {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}
- {apiVersion: batch/v1, kind: CronJob, spec: {schedule: "@yearly", jobTemplate: {spec: *job}}}
- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 1}}
- {apiVersion: coordination.k8s.io/v1, kind: Lease}
- {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4}
- {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {defaultBackend: {service: {name: s, port: {number: 80}}}}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {}}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role}
- {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: p}
- {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration}
- {apiVersion: example.com/v1, kind: Widget, spec: {size: 1}}
- {apiVersion: example.com/v1, kind: Gadget}
