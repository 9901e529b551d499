apiVersion: apps/v1
kind: Deployment
metadata:
  name: probanda-worker
  labels: { app.kubernetes.io/name: probanda, app.kubernetes.io/component: worker }
spec:
  replicas: 3
  strategy: { type: Recreate } # Workers of two releases must not run together. Events wait in Kafka.
  selector:
    matchLabels: { app.kubernetes.io/name: probanda, app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: probanda, app.kubernetes.io/component: worker }
    spec:
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false # They would add variables that start with PROBANDA_.
      shareProcessNamespace: true # As process 1, it would ignore a SIGTERM while it loads.
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: probanda, app.kubernetes.io/component: worker }
      containers:
        - name: worker
          image: probanda
          args: [worker, --metrics-port, "9464", --metrics-host, 0.0.0.0]
          ports:
            - { name: metrics, containerPort: 9464 }
          env:
            - { name: PROBANDA_CONFIG, value: /etc/probanda/config.toml }
          envFrom:
            - configMapRef: { name: probanda-settings }
            - secretRef: { name: probanda-credentials }
          startupProbe:
            httpGet: { path: /livez, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 6
            failureThreshold: 60
          # Not /healthz: a worker waits out an outage or a migration, and a restart would only set it back.
          livenessProbe:
            httpGet: { path: /livez, port: metrics }
            periodSeconds: 20
            timeoutSeconds: 6
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/probanda, readOnly: true }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: probanda-config } }
        - { name: scratch, emptyDir: { sizeLimit: 1Gi } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: probanda-worker
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # An outage of Kafka or Postgres must not hold up a drain.
  selector:
    matchLabels: { app.kubernetes.io/name: probanda, app.kubernetes.io/component: worker }
---
# Its DNS name lists the workers for Prometheus, also those that wait for Kafka or Postgres.
apiVersion: v1
kind: Service
metadata:
  name: probanda-worker
  labels: { app.kubernetes.io/name: probanda, app.kubernetes.io/component: worker }
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: probanda, app.kubernetes.io/component: worker }
  ports:
    - { name: metrics, port: 9464, targetPort: metrics }
