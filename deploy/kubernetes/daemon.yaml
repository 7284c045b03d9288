apiVersion: apps/v1
kind: Deployment
metadata:
  name: retrieval-monitor
spec:
  replicas: 2
  # A config that does not load stops the rollout, and the old pods run on.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: retrieval-monitor}
  template:
    metadata:
      labels: {app.kubernetes.io/name: retrieval-monitor}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: retrieval-monitor}
      containers:
        - name: monitor
          image: retrieval-monitor
          env:
            - name: MONITOR_PASSWORD
              valueFrom:
                secretKeyRef: {name: retrieval-monitor, key: MONITOR_PASSWORD}
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: retrieval-monitor, key: MONITOR_DATABASE_PASSWORD}
          ports:
            - {name: http, containerPort: 9873}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          # Not /readyz: a restart does not mend the database, and would stop alerts being renewed.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/retrieval-monitor, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: retrieval-monitor}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: retrieval-monitor
spec:
  selector: {app.kubernetes.io/name: retrieval-monitor}
  ports:
    - {name: http, port: 9873, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: retrieval-monitor
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: retrieval-monitor}
