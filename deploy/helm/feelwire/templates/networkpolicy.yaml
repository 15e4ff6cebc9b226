{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "feelwire.metadata" (dict "root" .) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "feelwire.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  # A rule with an empty `from` would admit everyone, so it is left out.
  ingress:
    {{- range $port, $peers := dict "metrics" $policy.metricsFrom "http" $policy.boardFrom }}
    {{- if $peers }}
    - ports: [{port: {{ $port }}}]
      from: {{ toJson $peers }}
    {{- end }}
    {{- end }}
  {{- with $policy.egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
