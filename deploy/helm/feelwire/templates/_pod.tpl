{{/* The selector and pod template of every workload. Takes root, component and args. */}}
{{- define "feelwire.pods" -}}
{{- $values := .root.Values -}}
{{- $name := include "feelwire.name" .root -}}
{{- $command := first .args -}}
{{- $board := eq $command "board" -}}
{{- $port := ternary "http" "metrics" $board -}}
{{- $secretFiles := list -}}
selector:
  matchLabels:
    {{- include "feelwire.componentSelector" . | nindent 4 }}
template:
  metadata:
    labels:
      {{- merge (include "feelwire.componentSelector" . | fromYaml) $values.pods.labels | toYaml | nindent 6 }}
    annotations:
      checksum/settings: {{ toJson $values.settings | sha256sum | quote }}
      {{- with $values.pods.annotations }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
  spec:
    automountServiceAccountToken: false
    # A Service's links, such as FEELWIRE_BOARD_PORT=tcp://..., would be read as settings.
    enableServiceLinks: false
    terminationGracePeriodSeconds: {{ $values.pods.terminationGracePeriodSeconds }}
    securityContext:
      runAsNonRoot: true
      seccompProfile: {type: RuntimeDefault}
      {{- with $values.pods.user }}
      runAsUser: {{ int64 . }}
      runAsGroup: {{ int64 . }}
      fsGroup: {{ int64 . }}
      {{- end }}
    {{- range $key := list "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
    {{- with get $values.pods $key }}
    {{ $key }}: {{ toJson . }}
    {{- end }}
    {{- end }}
    {{- with $values.image.pullSecrets }}
    imagePullSecrets: {{ toJson . }}
    {{- end }}
    {{- if has $command (list "scorer" "board") }}
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            {{- include "feelwire.componentSelector" . | nindent 12 }}
    {{- end }}
    containers:
      - name: {{ $command }}
        image: {{ printf "%s:%s" $values.image.repository ($values.image.tag | default .root.Chart.AppVersion) | quote }}
        imagePullPolicy: {{ $values.image.pullPolicy }}
        args: {{ toJson .args }}
        env:
          - {name: FEELWIRE_CONFIG, value: /etc/feelwire/settings/feelwire.toml}
          {{- if $board }}
          - {name: FEELWIRE_BOARD_HOST, value: 0.0.0.0}
          - {name: FEELWIRE_BOARD_PORT, value: "8750"}
          {{- else }}
          - {name: FEELWIRE_WATCHLIST, value: /etc/feelwire/watchlist/watchlist.toml}
          - {name: FEELWIRE_METRICS_PORT, value: "9101"}
          {{- end }}
          {{- range $entry, $use := include "feelwire.secretUses" . | fromYaml }}
          {{- $secret := get $values.secrets $entry }}
          {{- if and $secret (or (has $command $use.for) (has $.component $use.for)) }}
          - name: {{ $use.variable }}
            {{- if hasSuffix "_FILE" $use.variable }}
            {{- $items := list (dict "key" $secret.key "path" $entry) }}
            {{- $secretFiles = append $secretFiles (dict "secret" (dict "name" $secret.name "items" $items)) }}
            value: /etc/feelwire/secrets/{{ $entry }}
            {{- else }}
            valueFrom:
              secretKeyRef: {{ toJson $secret }}
            {{- end }}
          {{- end }}
          {{- end }}
        ports:
          - {name: {{ $port }}, containerPort: {{ ternary 8750 9101 $board }}}
        # Five minutes to load the model.
        startupProbe:
          httpGet: {path: /healthz, port: {{ $port }}}
          periodSeconds: 2
          timeoutSeconds: 2
          failureThreshold: 150
        # Asks whether the loops turn, so an outage of Kafka or Redis restarts nothing.
        livenessProbe:
          httpGet: {path: /healthz, port: {{ $port }}}
          periodSeconds: 15
          timeoutSeconds: 10
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /readyz, port: {{ $port }}}
          periodSeconds: 10
          timeoutSeconds: 5
        resources:
          {{- toYaml (get $values $command).resources | nindent 10 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        terminationMessagePolicy: FallbackToLogsOnError
        # Whole folders: Kubernetes never updates a file mounted with subPath.
        volumeMounts:
          - {name: settings, mountPath: /etc/feelwire/settings, readOnly: true}
          {{- if not $board }}
          - {name: watchlist, mountPath: /etc/feelwire/watchlist, readOnly: true}
          {{- end }}
          {{- if $secretFiles }}
          - {name: secrets, mountPath: /etc/feelwire/secrets, readOnly: true}
          {{- end }}
          - {name: tmp, mountPath: /tmp}
          {{- if eq $command "embed" }}
          - {name: state, mountPath: /var/lib/feelwire}
          {{- end }}
    volumes:
      - name: settings
        configMap: {name: {{ $name }}-settings}
      {{- if not $board }}
      - name: watchlist
        {{- with $values.watchlist.existingSecret }}
        secret: {secretName: {{ quote . }}}
        {{- else }}
        configMap: {name: {{ $values.watchlist.existingConfigMap | default (printf "%s-watchlist" $name) | quote }}}
        {{- end }}
      {{- end }}
      {{- with $secretFiles }}
      - name: secrets
        projected:
          sources: {{ toJson . }}
      {{- end }}
      - name: tmp
        emptyDir: {sizeLimit: 256Mi}
{{- end }}
