{{- if .Values.board.enabled }}
{{- $board := dict "root" . "component" "board" "suffix" "board" "args" (list "board") }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "feelwire.metadata" $board | nindent 2 }}
spec:
  replicas: {{ .Values.board.replicas }}
  {{- include "feelwire.pods" $board | nindent 2 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "feelwire.metadata" $board | nindent 2 }}
spec:
  selector:
    {{- include "feelwire.componentSelector" $board | nindent 4 }}
  ports:
    - {name: http, port: 8750, targetPort: http}
{{- end }}
