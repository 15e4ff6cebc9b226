apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "feelwire.metadata" (dict "root" . "suffix" "settings") | nindent 2 }}
data:
  feelwire.toml: |
    {{- toToml .Values.settings | nindent 4 }}
  {{- with .Values.settings.kafka.username }}
  # For KEDA.
  kafka-username: {{ quote . }}
  {{- end }}
{{- with .Values.watchlist.targets }}
{{- $tables := list }}
{{- range . }}
{{- $tables = append $tables (ternary (dict "name" .) . (kindIs "string" .)) }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "feelwire.metadata" (dict "root" $ "suffix" "watchlist") | nindent 2 }}
data:
  watchlist.toml: |
    {{- toToml (dict "target" $tables) | nindent 4 }}
{{- end }}
