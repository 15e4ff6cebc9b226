{{- /* What the values schema cannot say plainly. This file renders nothing. */ -}}
{{- with .Values }}
{{- $faults := list }}
{{- if not .image.repository }}
{{- $faults = append $faults "set image.repository to where you pushed the image" }}
{{- end }}
{{- if not .settings.kafka.servers }}
{{- $faults = append $faults "set settings.kafka.servers" }}
{{- end }}
{{- if not (or .settings.redis.url .secrets.redisUrl) }}
{{- $faults = append $faults "set settings.redis.url or secrets.redisUrl" }}
{{- end }}
{{- if ne 1 (list .watchlist.targets .watchlist.existingConfigMap .watchlist.existingSecret | compact | len) }}
{{- $faults = append $faults "set one of watchlist.targets, watchlist.existingConfigMap and watchlist.existingSecret" }}
{{- end }}
{{- if and .board.enabled (not .secrets.boardToken) }}
{{- $faults = append $faults "the board needs secrets.boardToken; or set board.enabled=false" }}
{{- end }}
{{- if and .ingest.x.enabled (not .secrets.xBearerToken) }}
{{- $faults = append $faults "ingest.x needs secrets.xBearerToken" }}
{{- end }}
{{- if ne (empty .settings.kafka.username) (empty .secrets.kafkaPassword) }}
{{- $faults = append $faults "settings.kafka.username and secrets.kafkaPassword go together" }}
{{- end }}
{{- if and (or .secrets.kafkaCa .secrets.kafkaCert) (not .settings.kafka.tls) }}
{{- $faults = append $faults "a Kafka certificate is only used with settings.kafka.tls=true" }}
{{- end }}
{{- if gt (int .scorer.autoscaling.minReplicas) (int .scorer.autoscaling.maxReplicas) }}
{{- $faults = append $faults "scorer.autoscaling.minReplicas is above maxReplicas" }}
{{- end }}
{{- if and .monitoring.prometheusRule.enabled (not .monitoring.podMonitor.enabled) }}
{{- $faults = append $faults "monitoring.prometheusRule watches the job that monitoring.podMonitor makes: enable both" }}
{{- end }}
{{- range $place := list "kafka.password" "redis.password" "x.bearer_token" "board.token" "alerts.webhook" }}
{{- if dig (first (splitList "." $place)) (last (splitList "." $place)) "" $.Values.settings }}
{{- $faults = append $faults (printf "settings.%s would be stored in a ConfigMap: give it under `secrets`" $place) }}
{{- end }}
{{- end }}
{{- if regexMatch "://[^/]*:.*@|[?&]password=" (.settings.redis.url | default "") }}
{{- $faults = append $faults "settings.redis.url holds a password: use secrets.redisPassword or secrets.redisUrl" }}
{{- end }}
{{- range .watchlist.targets }}
{{- if and (kindIs "map" .) (regexMatch "(?i)webhook" (keys . | join " ")) }}
{{- $faults = append $faults (printf "the webhook of %s is a secret: use watchlist.existingSecret" .name) }}
{{- end }}
{{- end }}
{{- if $faults }}
{{- fail (printf "\n- %s" (join "\n- " $faults)) }}
{{- end }}
{{- end }}
