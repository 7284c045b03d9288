# The daemon's config. Prometheus raises its alerts, by rules-verdicts.yaml.
database: postgresql://monitor@postgres/monitor  # the password is in PGPASSWORD
listen: 0.0.0.0:9873
external_url: http://127.0.0.1:9873  # kubectl port-forward; or your Ingress
password: ${MONITOR_PASSWORD}

monitors:
  - name: search
    judgments: judgments.yaml
    retriever:
      type: http
      url: http://search.default.svc:8080/search
      params: {q: "{{query}}", limit: "{{k}}"}
      hits: results
    rules:
      - precision@3 >= 0.9
      - no_regression(ndcg@10)
