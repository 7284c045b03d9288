rule_files: [../../deploy/prometheus/verdicts.yaml]
evaluation_interval: 1m
tests:
  - name: a breach fires once for two replicas, with the user's labels, and resolves
    interval: 1m
    input_series:
      - {series: 'retrieval_database_up{job="rm",instance="a",pod="a"}', values: 1x10}
      - {series: 'retrieval_database_up{job="rm",instance="b",pod="b"}', values: 1x10}
      - {series: 'retrieval_alert_info{job="rm",instance="a",pod="a",alertname="RetrievalSLOBreach",monitor="help",rule="p \"3\"",severity="error",team="search"}', values: _ _ 1x3 stale}
      - {series: 'retrieval_alert_info{job="rm",instance="b",pod="b",alertname="RetrievalSLOBreach",monitor="help",rule="p \"3\"",severity="error",team="search"}', values: _ _ 1x3 stale}
      - {series: 'retrieval_rule_value{job="rm",instance="a",pod="a",monitor="help",rule="p \"3\"",severity="error"}', values: 0.71234x10}
      - {series: 'retrieval_rule_info{job="rm",instance="a",pod="a",monitor="help",rule="p \"3\"",severity="error",expect="precision@3 >= 0.9"}', values: 1x10}
    alert_rule_test:
      - {alertname: RetrievalSLOBreach, eval_time: 1m}
      - alertname: RetrievalSLOBreach
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: rm, monitor: help, rule: p "3", severity: error, team: search}
            exp_annotations:
              runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalslobreach
              summary: help breaches p "3"
              description: The value is 0.7123. The rule is precision@3 >= 0.9. `retrieval-monitor explain` says what changed.
      - {alertname: RetrievalSLOBreach, eval_time: 6m}
      - {alertname: RetrieverUnavailable, eval_time: 3m}
      - {alertname: RetrievalQueriesFailing, eval_time: 3m}
      - {alertname: RetrievalJudgmentsDegraded, eval_time: 3m}
      - {alertname: RetrievalRatingsNeeded, eval_time: 3m}
      - {alertname: RetrievalMonitorBroken, eval_time: 3m}
      - {alertname: RetrievalRuleUndecided, eval_time: 3m}
      - {alertname: RetrievalErrorBudgetAtRisk, eval_time: 3m}

  - name: an alert that outlasts its window pages, and a later silence does not resolve it
    interval: 1m
    input_series:
      - {series: 'retrieval_database_up{job="rm",instance="a"}', values: 1x20}
      - {series: 'retrieval_alert_info{job="rm",instance="a",alertname="RetrieverUnavailable",monitor="help",severity="critical"}', values: 1x20}
      - {series: 'retrieval_alert_held{job="rm",instance="a",alertname="RetrieverUnavailable",monitor="help",severity="critical"}', values: 1x4 0x2 1x12}
    alert_rule_test:
      - {alertname: RetrieverUnavailable, eval_time: 4m}
      - alertname: RetrieverUnavailable
        eval_time: 5m
        exp_alerts: &unavailable
          - exp_labels: {job: rm, monitor: help, severity: critical}
            exp_annotations:
              runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrieverunavailable
              summary: The retriever of help is failing
              description: Too many queries failed or were answered in part.
      - {alertname: RetrieverUnavailable, eval_time: 20m, exp_alerts: *unavailable}

  - name: losing the daemon, then the database, resolves nothing
    interval: 1m
    input_series:
      - {series: 'retrieval_database_up{job="rm",instance="a"}', values: 1 1 stale _x12 0x9 1x5}
      - {series: 'retrieval_alert_info{job="rm",instance="a",alertname="RetrieverUnavailable",monitor="help",severity="critical"}', values: 1 1 stale}
    alert_rule_test:
      - {alertname: RetrieverUnavailable, eval_time: 12m, exp_alerts: *unavailable}
      - {alertname: RetrieverUnavailable, eval_time: 22m, exp_alerts: *unavailable}
      - {alertname: RetrieverUnavailable, eval_time: 27m}

  - name: a replica with an old snapshot keeps nothing firing
    interval: 1m
    input_series:
      - {series: 'retrieval_database_up{job="rm",instance="a"}', values: 1x10}
      - {series: 'retrieval_database_up{job="rm",instance="b"}', values: 1 1 0x8}
      - {series: 'retrieval_alert_info{job="rm",instance="b",alertname="RetrieverUnavailable",monitor="help",severity="critical"}', values: 1x10}
    alert_rule_test:
      - {alertname: RetrieverUnavailable, eval_time: 3m}

  - name: a lone daemon that fails to store some runs can still raise an alert
    interval: 1m
    input_series:
      - {series: 'retrieval_database_up{job="rm",instance="a"}', values: 0x10}
      - {series: 'retrieval_alert_info{job="rm",instance="a",alertname="RetrieverUnavailable",monitor="help",severity="critical"}', values: _ _ 1x8}
    alert_rule_test:
      - {alertname: RetrieverUnavailable, eval_time: 3m, exp_alerts: *unavailable}

  - name: each warning is passed on
    interval: 1m
    input_series:
      - {series: 'retrieval_database_up{job="rm",instance="a"}', values: 1x3}
      - {series: 'retrieval_alert_info{job="rm",instance="a",alertname="RetrievalQueriesFailing",monitor="help",severity="warning"}', values: 1x3}
      - {series: 'retrieval_alert_info{job="rm",instance="a",alertname="RetrievalJudgmentsDegraded",monitor="help",severity="warning"}', values: 1x3}
      - {series: 'retrieval_alert_info{job="rm",instance="a",alertname="RetrievalRatingsNeeded",monitor="help",severity="warning"}', values: 1x3}
      - {series: 'retrieval_alert_info{job="rm",instance="a",alertname="RetrievalMonitorBroken",monitor="help",severity="warning"}', values: 1x3}
      - {series: 'retrieval_alert_info{job="rm",instance="a",alertname="RetrievalRuleUndecided",monitor="help",rule="r",severity="warning"}', values: 1x3}
      - {series: 'retrieval_alert_info{job="rm",instance="a",alertname="RetrievalErrorBudgetAtRisk",monitor="help",rule="r",severity="warning"}', values: 1x3}
    alert_rule_test:
      - {alertname: RetrievalSLOBreach, eval_time: 2m}
      - alertname: RetrievalJudgmentsDegraded
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: rm, monitor: help, severity: warning}
            exp_annotations:
              runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievaljudgmentsdegraded
              summary: help lost many judged queries, or cannot refresh them
              description: Restore them, or run `retrieval-monitor accept` if it is intended.
      - alertname: RetrievalRatingsNeeded
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: rm, monitor: help, severity: warning}
            exp_annotations:
              runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalratingsneeded
              summary: The judgments of help have aged
              description: Rate the new results at /monitors/help/rate.
      - alertname: RetrievalMonitorBroken
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: rm, monitor: help, severity: warning}
            exp_annotations:
              runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalmonitorbroken
              summary: help cannot be loaded
              description: "`retrieval-monitor validate` says why."
      - alertname: RetrievalQueriesFailing
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: rm, monitor: help, severity: warning}
            exp_annotations:
              runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalqueriesfailing
              summary: Some queries of help keep failing
              description: "`retrieval-monitor check` names them."
      - alertname: RetrievalRuleUndecided
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: rm, monitor: help, rule: r, severity: warning}
            exp_annotations:
              runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalruleundecided
              summary: help cannot decide r
              description: "`retrieval-monitor check` says why."
      - alertname: RetrievalErrorBudgetAtRisk
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: rm, monitor: help, rule: r, severity: warning}
            exp_annotations:
              runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalerrorbudgetatrisk
              summary: The error budget of r on help will not last
              description: "`retrieval-monitor report` lists the incidents that spent it."
