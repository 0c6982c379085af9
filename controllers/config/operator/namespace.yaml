apiVersion: v1
kind: Namespace
metadata:
  name: seatrial-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
