{{/* What electors and jobs share: the site's id and the way to Redis. */}}

{{/* Not empty when the release brings its own Redis. */}}
{{- define "cronha.trial" -}}
{{- with .Values.redis }}{{ if not (or .address .sentinels .cluster) }}true{{ end }}{{ end -}}
{{- end }}

{{/*
The Secret entry behind each of cronha's *_file settings. As files, they can be
rotated under a running elector or job.
*/}}
{{- define "cronha.secretFiles" -}}
{{- $files := dict -}}
{{- if include "cronha.trial" . -}}
  {{- $_ := set $files "redis_password_file" (dict "secret" (printf "%s-redis" (include "cronha.fullname" .)) "key" "password") -}}
{{- end -}}
{{- $redis := .Values.redis -}}
{{- range $setting, $key := dict "redis_password_file" $redis.passwordKey "sentinel_password_file" $redis.sentinelPasswordKey -}}
  {{- if and $redis.existingSecret $key }}{{ $_ := set $files $setting (dict "secret" $redis.existingSecret "key" $key) }}{{ end -}}
{{- end -}}
{{- $tls := $redis.tls -}}
{{- range $setting, $key := dict "tls_ca_file" $tls.caKey "tls_cert_file" $tls.certKey "tls_key_file" $tls.keyKey -}}
  {{- if and $tls.existingSecret $key }}{{ $_ := set $files $setting (dict "secret" $tls.existingSecret "key" $key) }}{{ end -}}
{{- end -}}
{{- toYaml $files -}}
{{- end }}

{{- define "cronha.siteEnv" -}}
{{- $redis := .Values.redis -}}
{{- $address := $redis.address -}}
{{- if include "cronha.trial" . }}{{ $address = printf "%s-redis:6379" (include "cronha.fullname" .) }}{{ end -}}
{{- $env := dict
  "CRONHA_ID" (include "cronha.id" .)
  "CRONHA_REDIS" $address
  "CRONHA_SENTINELS" $redis.sentinels
  "CRONHA_CLUSTER" $redis.cluster
  "CRONHA_SENTINEL_MASTER_NAME" $redis.sentinelMasterName
  "CRONHA_REDIS_DB_NUM" ($redis.db | default "")
  "CRONHA_REDIS_USERNAME" $redis.username
  "CRONHA_SENTINEL_USERNAME" $redis.sentinelUsername
  "CRONHA_TLS" ($redis.tls.enabled | default "")
  "CRONHA_TLS_SERVER_NAME" $redis.tls.serverName
-}}
{{- range $setting, $value := .Values.settings -}}
  {{- $_ := set $env (printf "CRONHA_%s" (upper $setting)) $value -}}
{{- end -}}
{{- range $setting := include "cronha.secretFiles" . | fromYaml | keys -}}
  {{- $_ := set $env (printf "CRONHA_%s" (upper $setting)) (printf "/.cronha/secrets/%s" $setting) -}}
{{- end -}}
{{- include "cronha.env" $env | trim -}}
{{- end }}

{{- define "cronha.siteMount" -}}
- {name: cronha-secrets, mountPath: /.cronha/secrets, readOnly: true}
{{- end }}

{{- define "cronha.siteVolume" -}}
- name: cronha-secrets
{{- with include "cronha.secretFiles" . | fromYaml }}
  projected:
    sources:
      {{- range $setting, $entry := . }}
      - secret:
          name: {{ quote $entry.secret }}
          items: [{key: {{ quote $entry.key }}, path: {{ $setting }}}]
      {{- end }}
{{- else }}
  emptyDir: {}
{{- end }}
{{- end }}
