# Installed as /etc/retrieval-monitor/monitor.yaml. Secrets are in secrets.env beside it.
database: sqlite:////var/lib/retrieval-monitor/monitor.db
listen: 127.0.0.1:9873
external_url: http://127.0.0.1:9873
password: ${MONITOR_PASSWORD}

monitors:
  - name: search
    judgments: judgments.yaml
    retriever:
      type: http
      url: http://127.0.0.1:8080/search
      params: {q: "{{query}}", limit: "{{k}}"}
      hits: results
    rules:
      - precision@3 >= 0.9
      - no_regression(ndcg@10)

alerts:
  - {type: alertmanager, urls: ["http://127.0.0.1:9093"]}
