apiVersion: v1
kind: Namespace
metadata:
  name: retrieval-monitor
  labels:
    pod-security.kubernetes.io/enforce: restricted
