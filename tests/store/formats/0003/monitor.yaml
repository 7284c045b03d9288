# The config that the dumps beside it were recorded with. Tests fill in the capitalised words.
id: recorded
database: DATABASE_URL
listen: 127.0.0.1:LISTEN_PORT
external_url: https://monitor.example
labels: {team: search}
x-index: &index
  type: sql
  url: sqlite:///index.db
  statement: SELECT id, title, text FROM docs WHERE topic = {{query}} ORDER BY rank
  title: title
  text: text
  retries: 0
  show: {name: title}
monitors:
  - name: help
    every: 1h
    recheck: 1h
    judgments: judgments.json
    stages:
      candidates: *index
      final: {from: candidates}
    measures: [precision@3, candidates.recall@10]
    rules:
      - {expect: precision@3 >= 0.9, by: shard, objective: 50%}
      - {expect: no_regression(ndcg@10), name: ranking, where: {shard: first}}
      - p95(latency) <= 1m
  - name: answers
    every: 1h
    recheck: 1h
    judgments:
      refresh: 36000d
      sql: {url: "sqlite:///index.db", statement: "SELECT query, passages FROM golden"}
    retriever: *index
    measures: [coverage@3, retries]
    flags: {leak: "hit.id == 'tax-4'"}
    rules:
      - {expect: coverage@3 >= 0.9, severity: error}
      - no_regression
      - stays_fresh
      - never(leak)
alerts:
  - {type: webhook, url: WEBHOOK_URL}
  - {type: pagerduty, url: PAGERDUTY_URL, routing_key: example-routing-key}
