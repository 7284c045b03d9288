# Kustomize adds a hash to the Secret's name, and does not know that a ServiceMonitor names it.
nameReference:
  - kind: Secret
    fieldSpecs:
      - {kind: ServiceMonitor, path: spec/endpoints/authorization/credentials/name}
