# Compose loads this file as it is, and the chart puts its release's job in every selector.
# docs/operations.md has a runbook entry for each alert.
#
# increase() is blind to a counter that first appears above 0, so where one event matters,
# a second clause finds the series that are new.
groups:
  - name: feelwire-mood
    rules:
      - alert: FeelwireNegativeSpike
        expr: |
          group by (namespace, job, target, kind) (
            increase(feelwire_alerts_total{job="feelwire"}[10m]) > 0
            or feelwire_alerts_total{job="feelwire"} > 0
            unless last_over_time(feelwire_alerts_total{job="feelwire"}[15m] offset 10m)
          )
        labels: {severity: warning}
        annotations:
          summary: "Negative spike ({{ $labels.kind }}) for {{ $labels.target }}; the board shows why."

      - alert: FeelwireWebhookFailing
        expr: |
          group by (namespace, job) (
            increase(feelwire_webhooks_total{job="feelwire", outcome="failed"}[30m]) > 0
          )
        labels: {severity: warning}
        annotations:
          summary: A webhook could not be delivered.

  - name: feelwire-sources
    rules:
      - alert: FeelwireSourceSilent
        expr: |
          group by (namespace, job, source) (
            time() - max by (namespace, job, source) (
              max_over_time(feelwire_source_last_event_timestamp_seconds{job="feelwire"}[6h])
            ) > 300
            or max_over_time(feelwire_source_connected{job="feelwire"}[5m]) == 0
          )
          unless on (namespace, job, source)
          feelwire_budget_limit_dollars{job="feelwire"}
          - feelwire_budget_spent_dollars{job="feelwire"} < 0.1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Nothing is arriving from {{ $labels.source }}."

      # Reading stops a post or a page short of the limit.
      - alert: FeelwireBudgetExhausted
        expr: |
          group by (namespace, job, source) (
            feelwire_budget_limit_dollars{job="feelwire"}
            - feelwire_budget_spent_dollars{job="feelwire"} < 0.1
            and feelwire_source_connected{job="feelwire"} == 0
          )
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The day's budget for {{ $labels.source }} is spent; reading resumes at midnight UTC."

      - alert: FeelwireWatchlistRefused
        expr: |
          group by (namespace, job) (
            increase(feelwire_watchlist_reloads_total{job="feelwire", outcome="refused"}[30m]) > 0
          )
        labels: {severity: warning}
        annotations:
          summary: An edit of the watchlist was refused; a worker that restarts will fail on it.

  - name: feelwire-pipeline
    rules:
      - alert: FeelwireWorkerDown
        expr: up{job="feelwire"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      # A container that is gone leaves no target that could be down.
      - alert: FeelwireStageMissing
        expr: |
          group by (namespace, job, stage) (
            last_over_time(feelwire_last_step_timestamp_seconds{job="feelwire"}[6h])
          )
          unless on (namespace, job, stage) feelwire_last_step_timestamp_seconds{job="feelwire"}
          or absent(feelwire_last_step_timestamp_seconds{job="feelwire", stage="score"})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "No worker is running the {{ $labels.stage }} stage."

      # Sooner than the liveness probe, whose restart would hide it.
      - alert: FeelwireWorkerStuck
        expr: time() - feelwire_last_step_timestamp_seconds{job="feelwire"} > 180
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.stage }} loop of {{ $labels.instance }} has stopped turning."

      - alert: FeelwireWorkerRetrying
        expr: |
          group by (namespace, job, stage) (
            increase(feelwire_errors_total{job="feelwire", kind="retryable"}[2m]) > 0
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.stage }} stage cannot reach Kafka or Redis."

      - alert: FeelwireLagGrowing
        expr: |
          sum by (namespace, job, stage) (feelwire_lag_records{job="feelwire"}) > 10000
          and
          sum by (namespace, job, stage) (avg_over_time(feelwire_lag_records{job="feelwire"}[5m]))
          > sum by (namespace, job, stage) (
            avg_over_time(feelwire_lag_records{job="feelwire"}[5m] offset 5m)
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.stage }} stage is {{ $value | humanize }} records behind, and losing ground."

      - alert: FeelwireDeadLetters
        expr: |
          group by (namespace, job, stage) (
            increase(feelwire_dead_letters_total{job="feelwire"}[15m]) > 0
            or feelwire_dead_letters_total{job="feelwire"} > 0
            unless last_over_time(feelwire_dead_letters_total{job="feelwire"}[15m] offset 15m)
          )
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.stage }} stage has set records aside."

      - alert: FeelwireStoreLostData
        expr: group by (namespace, job) (increase(feelwire_store_rewinds_total{job="feelwire"}[30m]) > 0)
        labels: {severity: info}
        annotations:
          summary: Redis lost data, and is being refilled from Kafka.

  - name: feelwire-vectors
    rules:
      # A scorer on the shipped vectors has no publication time, and counts as stale.
      - alert: FeelwireVectorsStale
        expr: |
          (
            group by (namespace, job) (feelwire_vectors_version{job="feelwire", stage="score"})
            unless on (namespace, job)
            time() - min by (namespace, job) (
              feelwire_vectors_published_timestamp_seconds{job="feelwire", stage="score"}
            ) < 86400
          )
          and on (namespace, job) feelwire_vectors_version{job="feelwire", stage="embed"}
          and on (namespace, job) increase(feelwire_samples_total{job="feelwire"}[1d]) > 0
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: Samples are arriving, but the scorers have no vectors from the last day.

      - alert: FeelwireVectorsRejected
        expr: |
          sum by (namespace, job) (
            increase(feelwire_vector_candidates_total{job="feelwire", outcome="rejected"}[6h])
          ) >= 3
          unless on (namespace, job)
          increase(feelwire_vector_candidates_total{job="feelwire", outcome="published"}[6h]) > 0
        labels: {severity: warning}
        annotations:
          summary: The gate keeps rejecting new versions of the vectors.
