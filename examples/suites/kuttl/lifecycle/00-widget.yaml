apiVersion: example.com/v1
kind: Widget
metadata: {name: a}
spec: {size: 1, color: red}
