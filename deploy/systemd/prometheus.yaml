# Add this job to the config of a Prometheus on the same machine.
scrape_configs:
  - job_name: retrieval-monitor
    authorization: {credentials_file: /etc/prometheus/retrieval-monitor-password}
    static_configs:
      - targets: ["127.0.0.1:9873"]
