apiVersion: 1
providers:
  - name: retrieval-monitor
    type: file
    folder: Retrieval
    allowUiUpdates: false
    options:
      path: /etc/grafana/dashboards
