global:
  scrape_interval: 15s
  evaluation_interval: 15s

# Not verdicts.yaml: here the daemon posts its own alerts to Alertmanager.
rule_files: [../prometheus/health.yaml]

scrape_configs:
  - job_name: retrieval-monitor
    authorization: {credentials_file: /run/secrets/monitor_password}
    static_configs:
      - targets: ["monitor:9873"]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]
