apiVersion: apps/v1
kind: StatefulSet
metadata: {name: a}
