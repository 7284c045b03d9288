# The config that the dumps beside it were recorded with. Tests fill in the capitalised words.
database: DATABASE_URL
listen: 127.0.0.1:LISTEN_PORT
external_url: https://monitor.example
labels: {team: search}
monitors:
  - name: help
    every: 1h
    judgments: judgments.yaml
    retriever:
      type: http
      url: SEARCH_URL
      body: {q: "{{query}}"}
      hits: results
      title: title
      text: text
      retries: 0
    rules:
      - {expect: precision@3 >= 0.9, by: topic, objective: 99%, window: 7d}
      - no_regression(ndcg@10)
      - {expect: recall@10 >= 0.9, severity: error}
alerts:
  - {type: webhook, url: WEBHOOK_URL}
  - {type: pagerduty, url: PAGERDUTY_URL, routing_key: example-routing-key}
