apiVersion: seatrial.dev/v1
kind: Scenario
description: Names, Services and the proxies of the API server lead to a container, and to a stub beside it.
extends: ../box.yaml
pods:
  - {container: stub, http: [{port: 9090, body: from the stub}]}
steps:
  - apply:
      - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]}}
      - {apiVersion: v1, kind: Service, metadata: {name: members}, spec: {selector: {app: web}, clusterIP: None}}
      - {apiVersion: v1, kind: Service, metadata: {name: manual}, spec: {ports: [{port: 81}]}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: web, labels: {app: web}}
      spec:
        hostname: one
        subdomain: members
        containers:
          - name: main
            image: box.invalid/box
            command: [box, "serve :8080 hello"]
            ports: [{name: http, containerPort: 8080}]
            readinessProbe: {httpGet: {port: http}}
          - {name: stub, image: exporter, ports: [{containerPort: 9090}]}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: client}
      spec:
        containers: [{name: main, image: box.invalid/box, command: [box, stay]}]
  - {expect: pod/web, condition: Ready, as: web}
  - {expect: pod/client, condition: Ready}
  - apply:
      apiVersion: v1
      kind: Endpoints
      metadata: {name: manual}
      subsets: [{addresses: [{ip: "${{ web.status.podIP }}"}], ports: [{port: 8080}]}]
  - {expect: endpoints/web, cel: "has(self.subsets[0].addresses)"}
  - {expect: endpoints/members, cel: "has(self.subsets[0].addresses)"}
  - run: kubectl exec client -- box cat /etc/resolv.conf
    stdout: search ${{ ns }}.svc.cluster.local svc.cluster.local cluster.local
  - run: kubectl exec client -- box get http://web + get http://web.${{ ns }}.svc.cluster.local + get http://one.members:8080 + get http://manual:81
    stdout: ^(200 hello\n){4}$
  - run: kubectl exec client -- box lookup members + get http://one.members:9090
    stdout: ^\[${{ web.status.podIP }}\]\n200 from the stub
  - {run: "kubectl exec web -c main -- box get http://localhost:9090", stdout: ^200 from the stub}
  - {run: "kubectl get --raw /api/v1/namespaces/${{ ns }}/pods/web:8080/proxy/", stdout: ^hello$}
  - {run: "kubectl get --raw /api/v1/namespaces/${{ ns }}/services/web:80/proxy/", stdout: ^hello$}
