# Written by generate.py from ../prometheus/health.yaml. Edit that file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: retrieval-monitor-health
spec:
  # Alerts on the daemon itself, which it cannot be trusted to send. Always load this file.
  # The rules fit any config. They merge replicas by dropping `instance` and `pod`, and tell
  # installations apart by `job` and `namespace`.
  # Each `runbook_url` is a placeholder: replace it with the address of your copy of the runbook.
  groups:
    - name: retrieval-monitor-health
      rules:
        # A dead daemon exports nothing, so each monitor's last deadline is remembered for a day.
        - record: monitor:retrieval_stale_timestamp_seconds:max
          expr: |
            max without (instance, pod) (
              retrieval_monitor_info
              * on (job, instance, monitor) group_left () retrieval_stale_timestamp_seconds
            )
            or (
              monitor:retrieval_stale_timestamp_seconds:max
              unless on (job, namespace) retrieval_database_up == 1
              and on (job, namespace) last_over_time(retrieval_database_up[1d])
            )

        # The deadline already allows for the schedule. The two minutes allow for the scrape's age.
        - alert: RetrievalMonitorStale
          expr: time() - monitor:retrieval_stale_timestamp_seconds:max > 120
          for: 2m
          labels:
            severity: critical
          annotations:
            runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalmonitorstale
            summary: "{{ $labels.monitor }} is not being measured"
            description: "A stored run is {{ $value | humanizeDuration }} overdue."

        - alert: RetrievalMonitorAbsent
          expr: |
            (
              max without (instance, pod) (last_over_time(retrieval_database_up[1d]))
              unless max without (instance, pod) (retrieval_database_up)
            )
            or absent_over_time(retrieval_database_up[1d])
          for: 5m
          labels:
            severity: critical
          annotations:
            runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalmonitorabsent
            summary: No retrieval-monitor daemon answers scrapes
            description: The daemon is down, or Prometheus cannot reach it.

        - alert: RetrievalMonitorDatabaseDown
          expr: min without (instance, pod) (retrieval_database_up) == 0
          for: 5m
          labels:
            severity: warning
          annotations:
            runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalmonitordatabasedown
            summary: A retrieval-monitor daemon cannot use its database
            description: It stores no runs. Its log gives the database's error.

        - alert: RetrievalMonitorReloadFailed
          expr: min without (instance, pod) (retrieval_config_last_reload_successful) == 0
          for: 5m
          labels:
            severity: warning
          annotations:
            runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalmonitorreloadfailed
            summary: retrieval-monitor refused its edited config
            description: The old config still runs, but the daemon would not survive a restart.

        # A replica that has lost the database cannot see that its backlog was sent.
        - alert: RetrievalDeliveryStuck
          expr: |
            time() - min without (instance, pod) (
              retrieval_delivery_oldest_pending_timestamp_seconds
              and on (job, instance) retrieval_database_up == 1
            ) > 600
          labels:
            severity: critical
          annotations:
            runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievaldeliverystuck
            summary: "Alerts are not reaching {{ $labels.receiver }}"
            description: "The oldest message has waited {{ $value | humanizeDuration }}."

        - alert: RetrievalResolveOrphaned
          expr: |
            max without (instance, pod) (
              retrieval_orphaned_resolves and on (job, instance) retrieval_database_up == 1
            ) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            runbook_url: https://git.example.com/retrieval-monitor/docs/runbook.md#retrievalresolveorphaned
            summary: "An alert may still be open at {{ $labels.receiver }}, which left the config"
            description: It has resolved, but no process has the old URL or key. Close it there by hand.
