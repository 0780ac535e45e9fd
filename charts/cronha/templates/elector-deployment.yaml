{{- $primaryOnly := eq .Values.elector.readiness "primary" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "cronha.fullname" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "cronha.labels" (list . "elector") | nindent 4 }}
spec:
  replicas: {{ int .Values.elector.replicas }}
  selector:
    matchLabels:
      {{- include "cronha.selector" (list . "elector") | nindent 6 }}
  {{- if $primaryOnly }}
  {{- /* No pod of a standby is Ready, so an update may wait for none, and has no deadline. */}}
  progressDeadlineSeconds: 2147483647
  strategy:
    rollingUpdate: {maxUnavailable: 100%, maxSurge: 100%}
  {{- else }}
  {{- /* The site always has a live elector, so an update does not move the role. */}}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  {{- end }}
  template:
    metadata:
      {{- include "cronha.podMetadata" (list . "elector" .Values.elector) | nindent 6 }}
    spec:
      {{- include "cronha.podSpec" (list . .Values.elector) | nindent 6 }}
      {{- if $primaryOnly }}
      terminationGracePeriodSeconds: 45
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "cronha.selector" (list . "elector") | nindent 14 }}
      containers:
        - name: elector
          {{- include "cronha.ownContainer" . | nindent 10 }}
          command: [restarter, cronha, elect]
          env:
            {{- include "cronha.siteEnv" . | nindent 12 }}
            - {name: CRONHA_PRIORITY, value: {{ int .Values.priority | quote }}}
            - {name: CRONHA_LISTEN, value: ":8080"}
            {{- if $primaryOnly }}
            - {name: CRONHA_FLAG_FILE_IS_PRIMARY, value: /run/cronha/primary}
            {{- /* All old pods are told to stop at once. They keep the role while the new ones start. */}}
            - {name: RESTARTER_STOP_DELAY_SECONDS, value: "30"}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 3
          readinessProbe:
            {{- if $primaryOnly }}
            exec:
              command: [cronha, ready]
            periodSeconds: 1
            failureThreshold: 1
            {{- else }}
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            {{- end }}
            timeoutSeconds: 3
          volumeMounts:
            {{- include "cronha.siteMount" . | nindent 12 }}
            - {name: flag, mountPath: /run/cronha}
      volumes:
        {{- include "cronha.siteVolume" . | nindent 8 }}
        - {name: flag, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
