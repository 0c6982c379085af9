# It sends new connections to db-0 until that stops answering, and leaves the old ones be.
# Its pod declares the database's port, as an operator's would.
apiVersion: v1
kind: ConfigMap
metadata: {name: haproxy}
data:
  haproxy.cfg: |
    global
      maxconn 100
      nbthread 1
    listen db
      mode tcp
      bind :${{ vars.port }}
      timeout connect 500ms
      timeout client 1h
      timeout server 1h
      server db-0 ${{ object('pod/db-0').status.podIP }}:${{ vars.port }} check inter 500ms fall 2 rise 1000
      server db-1 ${{ object('pod/db-1').status.podIP }}:${{ vars.port }} backup
---
apiVersion: v1
kind: Pod
metadata: {name: proxy, labels: {app: proxy}}
spec:
  containers:
    - name: proxy
      image: example.invalid/haproxy
      args: [-f, /config/haproxy.cfg]
      ports: [{containerPort: "${{ vars.port }}"}]
      readinessProbe: {tcpSocket: {port: "${{ vars.port }}"}}
      volumeMounts: [{name: config, mountPath: /config}]
  volumes: [{name: config, configMap: {name: haproxy}}]
---
apiVersion: v1
kind: Service
metadata: {name: proxy}
spec:
  selector: {app: proxy}
  ports: [{port: "${{ vars.port }}"}]
