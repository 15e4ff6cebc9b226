{{/* Short enough for a component's suffix and a StatefulSet's revision hash. */}}
{{- define "feelwire.name" -}}
{{- $name := ternary .Release.Name (printf "%s-feelwire" .Release.Name) (contains "feelwire" .Release.Name) -}}
{{- if gt (len $name) 37 -}}
{{- printf "%s-%s" (trunc 30 $name) (sha256sum $name | trunc 6) -}}
{{- else -}}
{{- $name -}}
{{- end -}}
{{- end }}

{{- define "feelwire.selector" -}}
app.kubernetes.io/name: feelwire
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes root, and optionally suffix and labels. */}}
{{- define "feelwire.metadata" -}}
name: {{ list (include "feelwire.name" .root) .suffix | compact | join "-" }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "feelwire.selector" .root | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
  {{- with .labels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{/* Takes root and component. */}}
{{- define "feelwire.componentSelector" -}}
{{ include "feelwire.selector" .root }}
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{/* The variable behind each entry of `secrets`, and the commands that use it. */}}
{{- define "feelwire.secretUses" -}}
kafkaPassword: {variable: FEELWIRE_KAFKA_PASSWORD_FILE, for: [ingest, embed, scorer]}
kafkaCa: {variable: FEELWIRE_KAFKA_CA_FILE, for: [ingest, embed, scorer]}
kafkaCert: {variable: FEELWIRE_KAFKA_CERT_FILE, for: [ingest, embed, scorer]}
kafkaKey: {variable: FEELWIRE_KAFKA_KEY_FILE, for: [ingest, embed, scorer]}
redisUrl: {variable: FEELWIRE_REDIS_URL, for: [scorer, board]}
redisPassword: {variable: FEELWIRE_REDIS_PASSWORD_FILE, for: [scorer, board]}
redisCa: {variable: FEELWIRE_REDIS_CA_FILE, for: [scorer, board]}
xBearerToken: {variable: FEELWIRE_X_BEARER_TOKEN_FILE, for: [ingest-x]}
boardToken: {variable: FEELWIRE_BOARD_TOKEN_FILE, for: [board]}
alertsWebhook: {variable: FEELWIRE_ALERTS_WEBHOOK_FILE, for: [scorer]}
{{- end }}
