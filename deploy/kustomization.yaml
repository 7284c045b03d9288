# kubectl apply --server-side -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: retrieval-monitor

images:
  # Build deploy/Dockerfile, push it, and name it here.
  - {name: retrieval-monitor, newName: registry.example.com/retrieval-monitor, newTag: 0.3.0}

labels:
  # Add what your Prometheus selects by, such as `release: kube-prometheus-stack`.
  - pairs: {app.kubernetes.io/part-of: retrieval-monitor}

resources:
  - kubernetes/namespace.yaml
  - kubernetes/daemon.yaml
  - kubernetes/postgres.yaml
  - kubernetes/service-monitor.yaml
  - kubernetes/rules-health.yaml
  # Remove this if monitor.yaml gets a receiver that pages the same people.
  - kubernetes/rules-verdicts.yaml

configurations: [kubernetes/name-references.yaml]

secretGenerator:
  - name: retrieval-monitor
    envs: [.env]

configMapGenerator:
  - name: retrieval-monitor
    files: [kubernetes/monitor.yaml, judgments.yaml]
  - name: postgres-roles
    files: [postgres/roles.sql]
  - name: retrieval-dashboards
    files:
      - retrieval-overview.json=grafana/dashboards/overview.json
      - retrieval-monitor.json=grafana/dashboards/monitor.json
      - retrieval-queries.json=grafana/dashboards/queries.json
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
