apiVersion: apps/v1
kind: Deployment
metadata:
  name: probanda-server
  labels: { app.kubernetes.io/name: probanda, app.kubernetes.io/component: server }
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: probanda, app.kubernetes.io/component: server }
  template:
    metadata:
      labels: { app.kubernetes.io/name: probanda, app.kubernetes.io/component: server }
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
            matchLabels: { app.kubernetes.io/name: probanda, app.kubernetes.io/component: server }
      containers:
        - name: server
          image: probanda
          args: [serve, --host, 0.0.0.0, --port, "8470", --require-tokens]
          ports:
            - { name: http, containerPort: 8470 }
          env:
            - { name: PROBANDA_CONFIG, value: /etc/probanda/config.toml }
          envFrom:
            - configMapRef: { name: probanda-settings }
            - secretRef: { name: probanda-credentials }
            - secretRef: { name: probanda-webhook, optional: true }
          startupProbe:
            httpGet: { path: /livez, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /livez, port: http }
            periodSeconds: 20
            timeoutSeconds: 5
            failureThreshold: 6
          # Not /healthz: an outage of Kafka would take every server away, though reads still work.
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop: # Requests still arrive until every node has heard that this pod is going.
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/probanda, readOnly: true }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: probanda-config } }
        - { name: scratch, emptyDir: { sizeLimit: 10Gi } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: probanda-server
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # An outage of Kafka or Postgres must not hold up a drain.
  selector:
    matchLabels: { app.kubernetes.io/name: probanda, app.kubernetes.io/component: server }
---
apiVersion: v1
kind: Service
metadata:
  name: probanda
  labels: { app.kubernetes.io/name: probanda, app.kubernetes.io/component: server }
spec:
  selector: { app.kubernetes.io/name: probanda, app.kubernetes.io/component: server }
  ports:
    - { name: http, port: 8470, targetPort: http }
