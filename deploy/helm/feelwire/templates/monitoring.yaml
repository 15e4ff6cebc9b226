{{- $job := printf "%s/%s" .Release.Namespace (include "feelwire.name" .) }}
{{- with .Values.monitoring.podMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "feelwire.metadata" (dict "root" $ "labels" .labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "feelwire.selector" $ | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .interval }}
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ quote $job }}}
        # A pod's name outlasts its address, and says more in an alert.
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name]}
{{- end }}
{{- end }}
{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "feelwire.metadata" (dict "root" $ "labels" .labels) | nindent 2 }}
spec:
  {{- $scope := printf "job=%q, namespace=%q" $job $.Release.Namespace }}
  {{- $.Files.Get "monitoring/alerts.yaml" | replace "job=\"feelwire\"" $scope | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "feelwire.metadata" (dict "root" $ "suffix" "dashboard" "labels" .labels) | nindent 2 }}
  annotations: {{ toJson .annotations }}
data:
  feelwire.json: |
    {{- $.Files.Get "monitoring/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
