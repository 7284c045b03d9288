# Written by generate.py from ../prometheus/verdicts.yaml. Edit that file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: retrieval-monitor-verdicts
spec:
  # The daemon's own alerts, raised again by Prometheus with the same labels. Load this file only if
  # the daemon's config has no receiver that pages the same people.
  # There is no `for`: the daemon has already counted runs, and waiting would reread one measurement.
  # Each `runbook_url` is a placeholder: replace it with the address of your copy of the runbook.
  groups:
    - name: retrieval-monitor-verdicts
      rules:
        # A replica that has lost the database serves an old state. It counts only if all have.
        - record: instance:retrieval_database_up:best
          expr: |
            retrieval_database_up
            == on (job, namespace) group_left () max by (job, namespace) (retrieval_database_up)

        # A maintenance window or silence keeps an alert from starting, but does not resolve it.
        # Nor does losing the daemon or its database: the last state stands, for up to a day.
        - record: alertname:retrieval_alert_paging:max
          expr: |
            (
              max without (instance, pod) (
                retrieval_alert_info and on (job, instance) instance:retrieval_database_up:best
              )
              unless (
                max without (instance, pod) (
                  retrieval_alert_held and on (job, instance) instance:retrieval_database_up:best
                ) == 1
                unless alertname:retrieval_alert_paging:max
              )
            )
            or (
              alertname:retrieval_alert_paging:max
              unless on (job, namespace) retrieval_database_up == 1
              and on (job, namespace) last_over_time(retrieval_database_up[1d])
            )

        - alert: RetrievalSLOBreach
          expr: alertname:retrieval_alert_paging:max{alertname="RetrievalSLOBreach"}
          annotations:
            runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalslobreach
            summary: "{{ $labels.monitor }} breaches {{ $labels.rule }}"
            description: >-
              {{ $rule := printf "{job=%q,monitor=%q,rule=%q,severity=%q}"
              $labels.job $labels.monitor $labels.rule $labels.severity -}}
              {{ with printf "retrieval_rule_value%s" $rule | query -}}
              The value is {{ . | first | value | printf "%.4g" }}. {{ end -}}
              {{ with printf "retrieval_rule_info%s" $rule | query -}}
              The rule is {{ . | first | label "expect" }}. {{ end -}}
              `retrieval-monitor explain` says what changed.

        - alert: RetrieverUnavailable
          expr: alertname:retrieval_alert_paging:max{alertname="RetrieverUnavailable"}
          annotations:
            runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrieverunavailable
            summary: "The retriever of {{ $labels.monitor }} is failing"
            description: Too many queries failed or were answered in part.

        - alert: RetrievalQueriesFailing
          expr: alertname:retrieval_alert_paging:max{alertname="RetrievalQueriesFailing"}
          annotations:
            runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalqueriesfailing
            summary: "Some queries of {{ $labels.monitor }} keep failing"
            description: "`retrieval-monitor check` names them."

        - alert: RetrievalJudgmentsDegraded
          expr: alertname:retrieval_alert_paging:max{alertname="RetrievalJudgmentsDegraded"}
          annotations:
            runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievaljudgmentsdegraded
            summary: "{{ $labels.monitor }} lost many judged queries, or cannot refresh them"
            description: Restore them, or run `retrieval-monitor accept` if it is intended.

        - alert: RetrievalRatingsNeeded
          expr: alertname:retrieval_alert_paging:max{alertname="RetrievalRatingsNeeded"}
          annotations:
            summary: "The judgments of {{ $labels.monitor }} have aged"
            description: "Rate the new results at /monitors/{{ $labels.monitor }}/rate."
            runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalratingsneeded

        - alert: RetrievalMonitorBroken
          expr: alertname:retrieval_alert_paging:max{alertname="RetrievalMonitorBroken"}
          annotations:
            runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalmonitorbroken
            summary: "{{ $labels.monitor }} cannot be loaded"
            description: "`retrieval-monitor validate` says why."

        - alert: RetrievalRuleUndecided
          expr: alertname:retrieval_alert_paging:max{alertname="RetrievalRuleUndecided"}
          annotations:
            runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalruleundecided
            summary: "{{ $labels.monitor }} cannot decide {{ $labels.rule }}"
            description: "`retrieval-monitor check` says why."

        - alert: RetrievalErrorBudgetAtRisk
          expr: alertname:retrieval_alert_paging:max{alertname="RetrievalErrorBudgetAtRisk"}
          annotations:
            runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalerrorbudgetatrisk
            summary: "The error budget of {{ $labels.rule }} on {{ $labels.monitor }} will not last"
            description: "`retrieval-monitor report` lists the incidents that spent it."
