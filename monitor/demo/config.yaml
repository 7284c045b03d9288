# Written by `retrieval-monitor demo`, which replaces it at each start.
# It is an ordinary config: edit it while the demo runs, and the daemon reloads it.
database: sqlite:///demo.db
listen: "$listen"
external_url: "$pages"  # for the links in alerts
labels: {team: search}

monitors:
  - name: help-search
    every: $every  # the default is 5m
    judgments: demo-judgments.yaml
    retriever:
      type: http
      url: $service/search
      params: {q: "{{query}}", limit: "{{k}}"}
      hits: results  # where the reply holds its list
      id: id  # where each hit holds its id
      title: title  # these two are kept for display
      text: text
    rules:
      # Nine in ten of the top three results are relevant. The objective adds an error budget.
      - expect: precision@3 >= 0.9
        objective: 99%
        window: 1d
      # A good mean can hide a few queries that get nearly nothing.
      - name: few-bad-queries
        expect: share(precision@3 < 0.5) <= 10%
        severity: warning
      # Every kind of query has to do well on its own.
      - expect: precision@3 >= 0.8
        by: template
        severity: warning
      # No threshold to choose: it learns what is normal from the first runs.
      - no_regression(ndcg@10)

alerts:
  # The demo prints what arrives here. Real teams use alertmanager, pagerduty, slack or apprise.
  - type: webhook
    url: $service/alerts
