{{- if .Values.scorer.autoscaling.enabled }}
{{- $name := include "feelwire.name" . }}
{{- $kafka := .Values.settings.kafka }}
{{- $prefix := $kafka.prefix | default "" }}
{{- $secrets := list }}
{{- range $parameter, $entry := dict "password" "kafkaPassword" "ca" "kafkaCa" "cert" "kafkaCert" "key" "kafkaKey" }}
{{- with get $.Values.secrets $entry }}
{{- $secrets = append $secrets (dict "parameter" $parameter "name" .name "key" .key) }}
{{- end }}
{{- end }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "feelwire.metadata" (dict "root" . "suffix" "scorer") | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ $name }}-scorer
  minReplicaCount: {{ .Values.scorer.autoscaling.minReplicas }}
  maxReplicaCount: {{ .Values.scorer.autoscaling.maxReplicas }}
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: {{ nospace $kafka.servers | quote }}
        topic: {{ printf "%sposts" $prefix | quote }}
        consumerGroup: {{ printf "%sfeelwire-score" $prefix | quote }}
        lagThreshold: {{ int .Values.scorer.autoscaling.lagThreshold | quote }}
        offsetResetPolicy: earliest
        # The oldest protocol that Kafka 4 speaks; KEDA's default is older.
        version: 2.1.0
        {{- if $kafka.tls }}
        tls: enable
        {{- end }}
        {{- if $kafka.username }}
        {{- $mechanisms := dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512" }}
        sasl: {{ get $mechanisms ($kafka.sasl_mechanism | default "SCRAM-SHA-512") }}
        {{- end }}
{{- if $secrets }}
      authenticationRef:
        name: {{ $name }}-kafka
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  {{- include "feelwire.metadata" (dict "root" . "suffix" "kafka") | nindent 2 }}
spec:
  secretTargetRef:
    {{- toYaml $secrets | nindent 4 }}
  {{- if $kafka.username }}
  configMapTargetRef:
    - {parameter: username, name: {{ $name }}-settings, key: kafka-username}
  {{- end }}
{{- end }}
{{- end }}
