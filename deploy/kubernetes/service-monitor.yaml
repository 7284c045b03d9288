# A pod that has lost its database is not ready, and that is when its metrics matter most.
apiVersion: v1
kind: Service
metadata:
  name: retrieval-monitor-metrics
  labels:
    app.kubernetes.io/name: retrieval-monitor
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: retrieval-monitor}
  ports:
    - {name: http, port: 9873, targetPort: http}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: retrieval-monitor
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: retrieval-monitor
      app.kubernetes.io/component: metrics
  endpoints:
    - port: http
      interval: 30s
      authorization:
        credentials: {name: retrieval-monitor, key: MONITOR_PASSWORD}
      # Frees these names for the labels in monitor.yaml, which would otherwise be renamed.
      relabelings:
        - {action: labeldrop, regex: container|endpoint|service}
