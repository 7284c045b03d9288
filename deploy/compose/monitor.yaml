# Watches the demo's search service, which breaks for 4 minutes in every 12. Edits are reloaded.
database: postgresql://monitor@postgres/monitor  # the password is in PGPASSWORD
listen: 0.0.0.0:9873
external_url: http://127.0.0.1:9873
password: ${MONITOR_PASSWORD}
labels: {team: search}

monitors:
  - name: help-search
    every: 30s
    judgments: ../../monitor/demo/judgments.yaml
    retriever:
      type: http
      url: http://search:8080/search
      params: {q: "{{query}}", limit: "{{k}}"}
      hits: results
      title: title
      text: text
    rules:
      - {expect: precision@3 >= 0.9, objective: 99%, window: 1d}
      - {name: few-bad-queries, expect: share(precision@3 < 0.5) <= 10%, severity: warning}
      - {expect: precision@3 >= 0.8, by: template, severity: warning}
      - no_regression(ndcg@10)

alerts:
  - {type: alertmanager, urls: ["http://alertmanager:9093"]}
