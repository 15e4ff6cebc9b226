{{- $scorer := dict "root" . "component" "scorer" "suffix" "scorer" "args" (list "scorer") }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "feelwire.metadata" $scorer | nindent 2 }}
spec:
  {{- if not .Values.scorer.autoscaling.enabled }}
  replicas: {{ .Values.scorer.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  {{- include "feelwire.pods" $scorer | nindent 2 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "feelwire.metadata" $scorer | nindent 2 }}
spec:
  maxUnavailable: 1
  # In an outage no scorer is ready, and that must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "feelwire.componentSelector" $scorer | nindent 6 }}
