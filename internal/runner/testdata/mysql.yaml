apiVersion: v1
kind: Pod
metadata: {name: db}
spec:
  containers:
    - {name: mysql, image: "mysql:8.4", env: [{name: MYSQL_ROOT_PASSWORD, value: secret}, {name: MYSQL_DATABASE, value: d}]}
