apiVersion: v1
kind: ConfigMap
metadata: {name: a}
date: {a: b}
---
apiVersion: v1
kind: Service
metadata: {name: a}
