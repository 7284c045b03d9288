rule_files: [../../deploy/prometheus/health.yaml]
evaluation_interval: 1m
tests:
  - name: an hourly monitor is quiet until its own deadline, then fires once for two replicas
    interval: 1m
    input_series:
      - {series: 'retrieval_database_up{job="rm",instance="a",pod="a"}', values: 1x130}
      - {series: 'retrieval_database_up{job="rm",instance="b",pod="b"}', values: 1x130}
      - {series: 'retrieval_monitor_info{job="rm",instance="a",pod="a",monitor="help",team="search"}', values: 1x130}
      - {series: 'retrieval_monitor_info{job="rm",instance="b",pod="b",monitor="help",team="search"}', values: 1x130}
      - {series: 'retrieval_stale_timestamp_seconds{job="rm",instance="a",pod="a",monitor="help"}', values: 7200x130}
      - {series: 'retrieval_stale_timestamp_seconds{job="rm",instance="b",pod="b",monitor="help"}', values: 7200x130}
    alert_rule_test:
      - {alertname: RetrievalMonitorStale, eval_time: 119m}
      - {alertname: RetrievalMonitorAbsent, eval_time: 119m}
      - alertname: RetrievalMonitorStale
        eval_time: 126m
        exp_alerts:
          - exp_labels: {job: rm, monitor: help, team: search, severity: critical}
            exp_annotations: {runbook_url: "https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalmonitorstale", summary: help is not being measured, description: A stored run is 6m 0s overdue.}

  - name: a monitor that runs more often than it is scraped is not stale
    interval: 2m
    input_series:
      - {series: 'retrieval_database_up{job="rm",instance="a"}', values: 1x10}
      - {series: 'retrieval_monitor_info{job="rm",instance="a",monitor="fast"}', values: 1x10}
      - {series: 'retrieval_stale_timestamp_seconds{job="rm",instance="a",monitor="fast"}', values: 10+120x10}
    alert_rule_test:
      - {alertname: RetrievalMonitorStale, eval_time: 15m}

  - name: a replica with an old snapshot makes no monitor stale and no delivery stuck
    interval: 1m
    input_series:
      - {series: 'retrieval_database_up{job="rm",instance="a"}', values: 1x20}
      - {series: 'retrieval_database_up{job="rm",instance="b"}', values: 0x20}
      - {series: 'retrieval_monitor_info{job="rm",instance="a",monitor="help"}', values: 1x20}
      - {series: 'retrieval_monitor_info{job="rm",instance="b",monitor="help"}', values: 1x20}
      - {series: 'retrieval_stale_timestamp_seconds{job="rm",instance="a",monitor="help"}', values: 300+60x20}
      - {series: 'retrieval_stale_timestamp_seconds{job="rm",instance="b",monitor="help"}', values: 300x20}
      - {series: 'retrieval_delivery_oldest_pending_timestamp_seconds{job="rm",instance="b",receiver="pager"}', values: 0x20}
    alert_rule_test:
      - {alertname: RetrievalMonitorStale, eval_time: 20m}
      - {alertname: RetrievalDeliveryStuck, eval_time: 20m}
      - {alertname: RetrievalMonitorDatabaseDown, eval_time: 3m}
      - alertname: RetrievalMonitorDatabaseDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: rm, severity: warning}
            exp_annotations:
              runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalmonitordatabasedown
              summary: A retrieval-monitor daemon cannot use its database
              description: It stores no runs. Its log gives the database's error.

  - name: a dead daemon is absent and its monitors go stale, though another installation lives
    interval: 1m
    input_series:
      - {series: 'retrieval_database_up{job="rm",namespace="prod",instance="a"}', values: 1 1 1 stale}
      - {series: 'retrieval_database_up{job="rm",namespace="test",instance="b"}', values: 1x40}
      - {series: 'retrieval_monitor_info{job="rm",namespace="prod",instance="a",monitor="help"}', values: 1 1 1 stale}
      - {series: 'retrieval_stale_timestamp_seconds{job="rm",namespace="prod",instance="a",monitor="help"}', values: 1200 1200 1200 stale}
    alert_rule_test:
      - {alertname: RetrievalMonitorAbsent, eval_time: 6m}
      - {alertname: RetrievalMonitorStale, eval_time: 19m}
      - alertname: RetrievalMonitorAbsent
        eval_time: 9m
        exp_alerts:
          - exp_labels: {job: rm, namespace: prod, severity: critical}
            exp_annotations: &absent
              runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalmonitorabsent
              summary: No retrieval-monitor daemon answers scrapes
              description: The daemon is down, or Prometheus cannot reach it.
      - alertname: RetrievalMonitorStale
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: rm, namespace: prod, monitor: help, severity: critical}
            exp_annotations: {runbook_url: "https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalmonitorstale", summary: help is not being measured, description: A stored run is 10m 0s overdue.}

  - name: a daemon that was never scraped is absent
    interval: 1m
    input_series:
      - {series: 'up{job="rm",instance="a"}', values: 0x10}
    alert_rule_test:
      - alertname: RetrievalMonitorAbsent
        eval_time: 6m
        exp_alerts:
          - {exp_labels: {severity: critical}, exp_annotations: *absent}

  - name: replacing a pod and removing a monitor page nobody
    interval: 1m
    input_series:
      - {series: 'retrieval_database_up{job="rm",instance="a",pod="a"}', values: 1 1 1 stale}
      - {series: 'retrieval_database_up{job="rm",instance="b",pod="b"}', values: _x5 1x25}
      - {series: 'retrieval_monitor_info{job="rm",instance="a",pod="a",monitor="old"}', values: 1 1 1 stale}
      - {series: 'retrieval_stale_timestamp_seconds{job="rm",instance="a",pod="a",monitor="old"}', values: 600 600 600 stale}
    alert_rule_test:
      - {alertname: RetrievalMonitorAbsent, eval_time: 4m}
      - {alertname: RetrievalMonitorAbsent, eval_time: 25m}
      - {alertname: RetrievalMonitorStale, eval_time: 25m}

  - name: a refused config warns until it is mended
    interval: 1m
    input_series:
      - {series: 'retrieval_config_last_reload_successful{job="rm",instance="a",pod="a"}', values: 0x9 1x5}
      - {series: 'retrieval_config_last_reload_successful{job="rm",instance="b",pod="b"}', values: 1x15}
    alert_rule_test:
      - alertname: RetrievalMonitorReloadFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: rm, severity: warning}
            exp_annotations:
              runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalmonitorreloadfailed
              summary: retrieval-monitor refused its edited config
              description: The old config still runs, but the daemon would not survive a restart.
      - {alertname: RetrievalMonitorReloadFailed, eval_time: 12m}

  - name: a resolve that nobody can send warns, and one that waits out a rollout does not
    interval: 1m
    input_series:
      - {series: 'retrieval_database_up{job="rm",instance="a",pod="a"}', values: 1x20}
      - {series: 'retrieval_orphaned_resolves{job="rm",instance="a",pod="a",receiver="pager"}', values: 1x20}
      - {series: 'retrieval_orphaned_resolves{job="rm",instance="a",pod="a",receiver="chat"}', values: 1x5 stale}
    alert_rule_test:
      - {alertname: RetrievalResolveOrphaned, eval_time: 5m}
      - alertname: RetrievalResolveOrphaned
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: rm, receiver: pager, severity: warning}
            exp_annotations:
              runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalresolveorphaned
              summary: An alert may still be open at pager, which left the config
              description: It has resolved, but no process has the old URL or key. Close it there by hand.

  - name: a backlog that stands still is stuck, and one that moves is not
    interval: 1m
    input_series:
      - {series: 'retrieval_database_up{job="rm",instance="a",pod="a"}', values: 1x20}
      - {series: 'retrieval_delivery_oldest_pending_timestamp_seconds{job="rm",instance="a",pod="a",receiver="pager"}', values: 0x20}
      - {series: 'retrieval_delivery_oldest_pending_timestamp_seconds{job="rm",instance="a",pod="a",receiver="chat"}', values: 0+60x20}
    alert_rule_test:
      - {alertname: RetrievalDeliveryStuck, eval_time: 9m}
      - alertname: RetrievalDeliveryStuck
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: rm, receiver: pager, severity: critical}
            exp_annotations:
              runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievaldeliverystuck
              summary: Alerts are not reaching pager
              description: The oldest message has waited 12m 0s.
