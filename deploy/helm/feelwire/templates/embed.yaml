{{- if .Values.embed.enabled }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "feelwire.metadata" (dict "root" . "suffix" "embed") | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ include "feelwire.name" . }}-embed
  # Lets an upgrade replace a pod that never became ready.
  podManagementPolicy: Parallel
  {{- include "feelwire.pods" (dict "root" . "component" "embed" "args" (list "embed")) | nindent 2 }}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.embed.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.embed.storage.size }}
{{- end }}
