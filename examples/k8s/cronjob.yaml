# A CronJob that runs in one cluster of many, and its elector, without Helm.
# Apply it in each cluster with the same Redis and another CRONHA_ID. Needs redis.yaml.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cronha
data:
  # Clusters that share an id count as one site, and are primary together.
  CRONHA_ID: east
  CRONHA_REDIS: redis:6379
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: elector
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app: elector}
  template:
    metadata:
      labels: {app: elector}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: elector
          image: cronha:0.1.0
          # The image's entrypoint is restarter.
          args: [cronha, elect, "--listen=:8080"]
          envFrom:
            - configMapRef: {name: cronha}
          env:
            - name: CRONHA_REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: redis, key: password}
          readinessProbe:
            httpGet: {path: /readyz, port: 8080}
            periodSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: 8080}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  # The name, the schedule and the time zone make the tick: keep them equal in every cluster.
  name: report
spec:
  schedule: "* * * * *"
  timeZone: Etc/UTC
  # The lock prevents overlap. Forbid would hold the next tick back while a pod stands by.
  concurrencyPolicy: Allow
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            seccompProfile: {type: RuntimeDefault}
          initContainers:
            - name: install-cronha
              image: cronha:0.1.0
              command: [cronha, install, /cronha]
              volumeMounts:
                - {name: cronha, mountPath: /cronha}
              securityContext: &restricted
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
          containers:
            - name: job
              image: busybox:1
              command:
                - /cronha/cronha
                - run
                - --lock-key=report
                # Long enough for the primary's image pull, or for a Redis failover.
                - --standby-wait-sec=120
                - --connect-wait-sec=120
                - --
              args: [sh, -c, 'echo "report $CRONHA_TICK made by $CRONHA_RUN_SITE"']
              envFrom:
                - configMapRef: {name: cronha}
              env:
                - name: CRONHA_REDIS_PASSWORD
                  valueFrom:
                    secretKeyRef: {name: redis, key: password}
                - name: CRONHA_TICK
                  valueFrom:
                    fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}
              volumeMounts:
                - {name: cronha, mountPath: /cronha, readOnly: true}
              securityContext: *restricted
          volumes:
            - {name: cronha, emptyDir: {}}
