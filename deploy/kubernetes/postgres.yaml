# One server, with no failover. For a managed database, remove this and run postgres/roles.sql there.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
spec:
  serviceName: postgres
  selector:
    matchLabels: {app.kubernetes.io/name: postgres}
  template:
    metadata:
      labels: {app.kubernetes.io/name: postgres}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: postgres
          image: postgres:18
          env:
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: retrieval-monitor, key: POSTGRES_PASSWORD}
            - name: MONITOR_DATABASE_PASSWORD
              valueFrom:
                secretKeyRef: {name: retrieval-monitor, key: MONITOR_DATABASE_PASSWORD}
            - name: GRAFANA_DATABASE_PASSWORD
              valueFrom:
                secretKeyRef: {name: retrieval-monitor, key: GRAFANA_DATABASE_PASSWORD}
          ports:
            - {name: postgres, containerPort: 5432}
          # No liveness probe: it would kill a long crash recovery.
          readinessProbe:
            exec:
              command: [pg_isready, --host=127.0.0.1]
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql}
            - {name: roles, mountPath: /docker-entrypoint-initdb.d, readOnly: true}
            - {name: socket, mountPath: /var/run/postgresql}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: roles, configMap: {name: postgres-roles}}
        - {name: socket, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: postgres}
  ports:
    - {name: postgres, port: 5432, targetPort: postgres}
