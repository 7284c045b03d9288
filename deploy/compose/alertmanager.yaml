route:
  receiver: chat
  # Also joins the daemon's RetrievalMonitorStale with Prometheus's.
  group_by: [alertname, monitor]
  routes:
    - matchers: [severity="critical"]
      receiver: on-call

# These notify nobody until you give them integrations, such as pagerduty_configs.
receivers:
  - name: on-call
  - name: chat

inhibit_rules:
  # A dead daemon is one page, not one for each monitor.
  - source_matchers: [alertname="RetrievalMonitorAbsent"]
    target_matchers: [alertname="RetrievalMonitorStale"]
    equal: [job, namespace]
