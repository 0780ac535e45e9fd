{{- if .Values.prometheusRule.enabled -}}
{{- /* Only names that the schema or Kubernetes restricts get into the rules: no quote or brace can. */ -}}
{{- $id := include "cronha.id" . -}}
{{- $here := printf "namespace=%q, job=%q" .Release.Namespace (include "cronha.fullname" .) -}}
{{- $labels := printf "namespace: %q, site: %q" .Release.Namespace $id -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "cronha.fullname" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "cronha.labels" (list . "elector") | nindent 4 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    - name: cronha
      rules:
        - alert: CronhaNoPrimary
          expr: max(cronha_primary_present{ {{- $here -}} }) == 0
          for: 2m
          labels: {severity: critical, {{ $labels }}}
          annotations:
            summary: No site is primary, so no job runs.

        - alert: CronhaRedisUnreachable
          expr: max(cronha_redis_up{ {{- $here -}} }) == 0
          for: 2m
          labels: {severity: critical, {{ $labels }}}
          annotations:
            summary: No elector of site {{ $id }} reaches Redis, so the site cannot run jobs.

        - alert: CronhaElectorsAbsent
          expr: absent(max(cronha_redis_up{ {{- $here -}} }))
          for: 5m
          labels: {severity: warning, {{ $labels }}}
          annotations:
            summary: No elector of site {{ $id }} is scraped. The site may be unable to take over, and its other alerts are blind.

        {{- /*
        Every elector reports the fleet's counts, hence max. A count has grown if it is above what it was
        before the last 15 minutes, even across an outage. A job unknown then, though Redis answered, counts
        from zero. increase() covers the hours after Redis has lost its data, when the old count is too high.
        */}}
        {{- range list (list "CronhaJobFailed" "failure" "failed") (list "CronhaJobLost" "lost" "started and never reported an end") }}
        {{- $runs := printf "cronha_job_runs_total{%s, outcome=%q}" $here (index . 1) }}

        - alert: {{ first . }}
          expr: |
            max by (lock_key) ({{ $runs }}) > (
              max by (lock_key) (max_over_time({{ $runs }}[6h] offset 15m))
              or
              0 * max by (lock_key) ({{ $runs }})
                and on () max(max_over_time(cronha_redis_up{ {{- $here -}} }[6h] offset 15m)) == 1
            )
            or
            increase(max by (lock_key) ({{ $runs }})[15m:1m]) > 0
          labels: {severity: warning, {{ $labels }}}
          annotations:
            summary: A run of {{ "{{ $labels.lock_key }}" }} {{ last . }}.
        {{- end }}

        {{- range $name, $job := include "cronha.jobs" . | fromJson }}
        {{- with $job.maxAge }}
        {{- $seconds := mul (regexFind "[0-9]+" . | atoi) (get (dict "m" 60 "h" 3600 "d" 86400) (regexFind "[mhd]" .)) }}
        {{- $success := printf "cronha_job_last_success_timestamp_seconds{%s, lock_key=%q}" $here $name }}

        - alert: CronhaJobOverdue
          expr: time() - max(max_over_time({{ $success }}[{{ . }}]) > 0) > {{ $seconds }}
          labels: {severity: critical, {{ $labels }}, lock_key: {{ quote $name }}, last_success: old}
          annotations:
            summary: {{ $name }} has not succeeded for {{ . }}.

        {{- /* With no success on record, the age counts from when Prometheus began to look for one. */}}

        - alert: CronhaJobOverdue
          expr: absent(max({{ $success }}) > 0)
          for: {{ . }}
          labels: {severity: critical, {{ $labels }}, lock_key: {{ quote $name }}, last_success: unknown}
          annotations:
            summary: {{ $name }} has had no success on record for {{ . }}.
        {{- end }}
        {{- end }}
{{- end }}
