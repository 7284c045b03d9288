apiVersion: 1
datasources:
  - name: Prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
  - name: Retrieval history
    type: grafana-postgresql-datasource
    url: postgres:5432
    # Anyone who can view a dashboard can send this role any SQL, so it can only read.
    user: monitor_reader
    jsonData:
      database: monitor
      sslmode: disable
    secureJsonData:
      # Without braces, a $ inside the password is not expanded a second time.
      password: $GRAFANA_DATABASE_PASSWORD
