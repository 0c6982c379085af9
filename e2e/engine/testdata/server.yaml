apiVersion: v1
kind: Pod
metadata:
  name: db
  # This keeps the status of a deleted pod in view.
  finalizers: [seatrial.dev/test]
spec:
  containers:
    - name: mysql
      image: mysql:8.4
      env:
        - {name: MYSQL_ROOT_PASSWORD, value: secret}
        - {name: MYSQL_INITDB_SKIP_TZINFO, value: "1"}
      volumeMounts: [{name: data, mountPath: /var/lib/mysql}]
  volumes: [{name: data, emptyDir: {}}]
