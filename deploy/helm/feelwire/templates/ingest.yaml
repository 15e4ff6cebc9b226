{{- range $source := list "bluesky" "x" }}
{{- if (get $.Values.ingest $source).enabled }}
{{- $component := printf "ingest-%s" $source }}
---
# X allows one connection. Only a StatefulSet waits for the old pod to end in an eviction too.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "feelwire.metadata" (dict "root" $ "suffix" $component) | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ include "feelwire.name" $ }}-{{ $component }}
  # Lets an upgrade replace a pod that never became ready.
  podManagementPolicy: Parallel
  {{- include "feelwire.pods" (dict "root" $ "component" $component "args" (list "ingest" "--source" $source)) | nindent 2 }}
{{- end }}
{{- end }}
