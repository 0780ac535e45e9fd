{{- range $name, $job := include "cronha.jobs" . | fromJson }}
{{- $mountPaths := list }}
{{- range $job.volumeMounts }}{{ $mountPaths = append $mountPaths (clean .mountPath) }}{{ end }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- /* No prefix: the tick is this name plus the scheduled minute, and must match in every cluster. */}}
  name: {{ quote $name }}
  namespace: {{ quote $.Release.Namespace }}
  labels:
    {{- include "cronha.labels" (list $ "job") | nindent 4 }}
spec:
  schedule: {{ quote $job.schedule }}
  timeZone: {{ quote $job.timeZone }}
  {{- /* The lock prevents overlap. Forbid would hold the next tick back while a pod stands by for this one. */}}
  concurrencyPolicy: Allow
  jobTemplate:
    metadata:
      labels:
        {{- include "cronha.selector" (list $ "job") | nindent 8 }}
    spec:
      backoffLimit: {{ int $job.backoffLimit }}
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes:
              containerName: job
              {{- include "cronha.finalExitCodes" $job | nindent 14 }}
      template:
        metadata:
          {{- include "cronha.podMetadata" (list $ "job" $job) | nindent 10 }}
        spec:
          restartPolicy: Never
          {{- /* cronha outlives the job, to record its end and release the lock. */}}
          terminationGracePeriodSeconds: {{ add $job.stopTimeoutSeconds 20 }}
          {{- include "cronha.podSpec" (list $ $job) | nindent 10 }}
          initContainers:
            - name: install-cronha
              {{- include "cronha.ownContainer" $ | nindent 14 }}
              command: [cronha, install, /.cronha/bin]
              volumeMounts:
                - {name: cronha-bin, mountPath: /.cronha/bin}
          containers:
            - name: job
              image: {{ quote $job.image }}
              {{- include "cronha.container" (list $ $job) | nindent 14 }}
              command:
                - /.cronha/bin/cronha
                - run
                - {{ printf "--lock-key=%s" $name | quote }}
                - --retry={{ $job.retry }}
                - --standby-wait-sec={{ int $job.waitSeconds }}
                - --connect-wait-sec={{ int $job.waitSeconds }}
                - --stop-timeout-sec={{ int $job.stopTimeoutSeconds }}
                {{- if $job.strict }}
                - --stop-command-on-lock-fail
                {{- end }}
                - --
                {{- if $job.restarter }}
                - /.cronha/bin/restarter
                - --
                {{- end }}
              args:
                {{- range $job.command }}
                - {{ include "cronha.literal" . }}
                {{- end }}
              env:
                {{- include "cronha.jobEnv" (list $ $job) | nindent 16 }}
                {{- range $job.env }}
                - {{ toJson . }}
                {{- end }}
              {{- with $job.envFrom }}
              envFrom:
                {{- toYaml . | nindent 16 }}
              {{- end }}
              volumeMounts:
                - {name: cronha-bin, mountPath: /.cronha/bin, readOnly: true}
                {{- include "cronha.siteMount" $ | nindent 16 }}
                {{- if not (has "/tmp" $mountPaths) }}
                - {name: cronha-tmp, mountPath: /tmp}
                {{- end }}
                {{- with $job.volumeMounts }}
                {{- toYaml . | nindent 16 }}
                {{- end }}
          volumes:
            - {name: cronha-bin, emptyDir: {}}
            - {name: cronha-tmp, emptyDir: {}}
            {{- include "cronha.siteVolume" $ | nindent 12 }}
            {{- with $job.volumes }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
{{- end }}
