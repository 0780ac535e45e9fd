{{/* Every job by name, with jobDefaults filled in, as JSON. A job set to null is gone. */}}
{{- define "cronha.jobs" -}}
{{- $jobs := dict -}}
{{- range $name, $own := .Values.jobs -}}
  {{- if not (kindIs "invalid" $own) -}}
    {{- $_ := set $jobs $name (include "cronha.overlay" (list $.Values.jobDefaults $own) | fromJson) -}}
  {{- end -}}
{{- end -}}
{{- toJson $jobs -}}
{{- end }}

{{/* The variables that the chart sets for a job. Takes (list $ JOB). */}}
{{- define "cronha.jobEnv" -}}
{{ include "cronha.siteEnv" (first .) }}
- name: CRONHA_TICK
  valueFrom:
    fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}
{{- $env := dict }}
{{- range $key, $value := (last .).restarter }}
  {{- $_ := set $env (printf "RESTARTER_%s" (snakecase $key | upper)) $value }}
{{- end }}
{{- include "cronha.env" $env }}
{{- end }}

{{/* The exit codes on which a Job fails at once, with that code as its reason. */}}
{{- define "cronha.finalExitCodes" -}}
{{- if eq .retry "never" -}}
{{- /* After 125 the command may not have started. If it has, cronha refuses the next pod. */ -}}
operator: NotIn
values: [125]
{{- else -}}
{{- $final := concat (list 126 127) (.restarter.fatalCodes | default list) | toStrings -}}
{{- $ascending := list -}}
{{- range until 256 }}{{ if has (toString .) $final }}{{ $ascending = append $ascending . }}{{ end }}{{ end -}}
operator: In
values: {{ toJson $ascending }}
{{- end -}}
{{- end }}
