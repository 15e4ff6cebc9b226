# For `promtool test rules`. Each test has a case that fires, and a near one that must not.
rule_files: [../../deploy/helm/feelwire/monitoring/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a spike fires for ten minutes, the first one included, and not after a failed scrape
    interval: 1m
    input_series:
      - {series: 'feelwire_alerts_total{job="feelwire", target="Acme", kind="surge"}', values: 0x29 1x30}
      - {series: 'feelwire_alerts_total{job="feelwire", target="Globex", kind="viral"}', values: _x30 1x30}
      - {series: 'feelwire_alerts_total{job="feelwire", target="Calm", kind="surge"}', values: 4x21 stale 4x40}
      - {series: 'feelwire_alerts_total{job="other", target="Acme", kind="surge"}', values: 0+1x60}
    alert_rule_test:
      - {alertname: FeelwireNegativeSpike, eval_time: 29m}
      - alertname: FeelwireNegativeSpike
        eval_time: 32m
        exp_alerts:
          - exp_labels: {job: feelwire, severity: warning, target: Acme, kind: surge}
            exp_annotations: {summary: Negative spike (surge) for Acme; the board shows why.}
          - exp_labels: {job: feelwire, severity: warning, target: Globex, kind: viral}
            exp_annotations: {summary: Negative spike (viral) for Globex; the board shows why.}
      - {alertname: FeelwireNegativeSpike, eval_time: 42m}

  - name: failed webhooks, refused watchlists and refills fire, and good outcomes do not
    interval: 1m
    input_series:
      - {series: 'feelwire_webhooks_total{job="feelwire", outcome="sent"}', values: 0+1x60}
      - {series: 'feelwire_webhooks_total{job="feelwire", outcome="failed"}', values: 0x10 1x50}
      - {series: 'feelwire_watchlist_reloads_total{job="feelwire", outcome="loaded"}', values: 0+1x60}
      - {series: 'feelwire_watchlist_reloads_total{job="feelwire", outcome="refused"}', values: 0x10 1x50}
      - {series: 'feelwire_store_rewinds_total{job="feelwire"}', values: 0x10 6x50}
    alert_rule_test:
      - {alertname: FeelwireWebhookFailing, eval_time: 10m}
      - {alertname: FeelwireWatchlistRefused, eval_time: 10m}
      - {alertname: FeelwireStoreLostData, eval_time: 10m}
      - alertname: FeelwireWebhookFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: feelwire, severity: warning}
            exp_annotations: {summary: A webhook could not be delivered.}
      - alertname: FeelwireWatchlistRefused
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: feelwire, severity: warning}
            exp_annotations:
              summary: An edit of the watchlist was refused; a worker that restarts will fail on it.
      - alertname: FeelwireStoreLostData
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: feelwire, severity: info}
            exp_annotations: {summary: "Redis lost data, and is being refilled from Kafka."}

  - name: a source is silent when it goes quiet, never connects or vanishes, but not when it moves
    interval: 1m
    input_series:
      - {series: 'feelwire_source_last_event_timestamp_seconds{job="feelwire", source="quiet"}', values: 0+60x10 600x20}
      - {series: 'feelwire_source_connected{job="feelwire", source="quiet"}', values: 1x30}
      - {series: 'feelwire_source_connected{job="feelwire", source="never"}', values: _x15 0x15}
      - {series: 'feelwire_source_last_event_timestamp_seconds{job="feelwire", source="gone"}', values: 0+60x10 stale}
      - {series: 'feelwire_source_last_event_timestamp_seconds{job="feelwire", source="moved", instance="a"}', values: 0+60x5 stale}
      - {series: 'feelwire_source_last_event_timestamp_seconds{job="feelwire", source="moved", instance="b"}', values: _x7 420+60x23}
    alert_rule_test:
      - {alertname: FeelwireSourceSilent, eval_time: 19m}
      - alertname: FeelwireSourceSilent
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: feelwire, severity: critical, source: quiet}
            exp_annotations: {summary: Nothing is arriving from quiet.}
          - exp_labels: {job: feelwire, severity: critical, source: never}
            exp_annotations: {summary: Nothing is arriving from never.}
          - exp_labels: {job: feelwire, severity: critical, source: gone}
            exp_annotations: {summary: Nothing is arriving from gone.}

  - name: a spent budget is not a silent source, and a silent source is not a spent budget
    interval: 1m
    input_series:
      - {series: 'feelwire_budget_limit_dollars{job="feelwire", source="x"}', values: 5x60}
      - {series: 'feelwire_budget_spent_dollars{job="feelwire", source="x"}', values: 4.96x29 0x30}
      - {series: 'feelwire_source_connected{job="feelwire", source="x"}', values: 1x9 0x50}
    alert_rule_test:
      - {alertname: FeelwireBudgetExhausted, eval_time: 9m}
      - alertname: FeelwireBudgetExhausted
        eval_time: 28m
        exp_alerts:
          - exp_labels: {job: feelwire, severity: warning, source: x}
            exp_annotations: {summary: The day's budget for x is spent; reading resumes at midnight UTC.}
      - {alertname: FeelwireSourceSilent, eval_time: 28m}
      - {alertname: FeelwireBudgetExhausted, eval_time: 40m}
      - alertname: FeelwireSourceSilent
        eval_time: 40m
        exp_alerts:
          - exp_labels: {job: feelwire, severity: critical, source: x}
            exp_annotations: {summary: Nothing is arriving from x.}

  - name: a worker is down after five minutes, and not during a restart
    interval: 1m
    input_series:
      - {series: 'up{job="feelwire", instance="a"}', values: 1x4 0x10}
      - {series: 'up{job="feelwire", instance="b"}', values: 1x8 0x2 1x3}
    alert_rule_test:
      - {alertname: FeelwireWorkerDown, eval_time: 9m}
      - alertname: FeelwireWorkerDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {job: feelwire, severity: critical, instance: a}
            exp_annotations: {summary: a does not answer.}

  - name: a stage is missing when its last worker goes, and not when another takes over
    interval: 1m
    input_series:
      - {series: 'feelwire_last_step_timestamp_seconds{job="feelwire", stage="embed"}', values: 0+60x5 stale}
      - {series: 'feelwire_last_step_timestamp_seconds{job="feelwire", stage="score", instance="a"}', values: 0+60x5 stale}
      - {series: 'feelwire_last_step_timestamp_seconds{job="feelwire", stage="score", instance="b"}', values: 0+60x30}
    alert_rule_test:
      - {alertname: FeelwireStageMissing, eval_time: 15m}
      - alertname: FeelwireStageMissing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: feelwire, severity: critical, stage: embed}
            exp_annotations: {summary: No worker is running the embed stage.}

  - name: with nothing scraped at all, the scorers are missing
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x20}
    alert_rule_test:
      - alertname: FeelwireStageMissing
        eval_time: 11m
        exp_alerts:
          - exp_labels: {job: feelwire, severity: critical, stage: score}
            exp_annotations: {summary: No worker is running the score stage.}

  - name: one stuck loop fires while the other turns
    interval: 1m
    input_series:
      - {series: 'feelwire_last_step_timestamp_seconds{job="feelwire", instance="a", stage="score"}', values: 0+60x5 300x10}
      - {series: 'feelwire_last_step_timestamp_seconds{job="feelwire", instance="a", stage="record"}', values: 0+60x15}
    alert_rule_test:
      - {alertname: FeelwireWorkerStuck, eval_time: 8m}
      - alertname: FeelwireWorkerStuck
        eval_time: 9m
        exp_alerts:
          - exp_labels: {job: feelwire, severity: critical, instance: a, stage: score}
            exp_annotations: {summary: The score loop of a has stopped turning.}

  - name: steady retries fire, and a short outage does not
    interval: 30s
    input_series:
      - {series: 'feelwire_errors_total{job="feelwire", stage="record", kind="retryable"}', values: 0+3x30}
      - {series: 'feelwire_errors_total{job="feelwire", stage="score", kind="retryable"}', values: 0x10 3+3x3 12x15}
      - {series: 'feelwire_errors_total{job="feelwire", stage="ingest", kind="invalid"}', values: 0+3x30}
    alert_rule_test:
      - alertname: FeelwireWorkerRetrying
        eval_time: 11m
        exp_alerts:
          - exp_labels: {job: feelwire, severity: critical, stage: record}
            exp_annotations: {summary: The record stage cannot reach Kafka or Redis.}

  - name: lag fires when its sum is large and growing, and not when it shrinks or is small
    interval: 1m
    input_series:
      - {series: 'feelwire_lag_records{job="feelwire", stage="score", instance="a"}', values: 0+400x30}
      - {series: 'feelwire_lag_records{job="feelwire", stage="score", instance="b"}', values: 0+600x30}
      - {series: 'feelwire_lag_records{job="feelwire", stage="record", instance="a"}', values: 900000-1000x30}
      - {series: 'feelwire_lag_records{job="feelwire", stage="embed", instance="c"}', values: 0+100x30}
    alert_rule_test:
      - {alertname: FeelwireLagGrowing, eval_time: 20m}
      - alertname: FeelwireLagGrowing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: feelwire, severity: warning, stage: score}
            exp_annotations: {summary: "The score stage is 25k records behind, and losing ground."}

  - name: new dead letters fire, even in a new process, and old ones do not
    interval: 1m
    input_series:
      - {series: 'feelwire_dead_letters_total{job="feelwire", stage="score"}', values: 2x29 3x30}
      - {series: 'feelwire_dead_letters_total{job="feelwire", stage="ingest"}', values: _x30 5x30}
      - {series: 'feelwire_dead_letters_total{job="feelwire", stage="record"}', values: _x30 0x30}
    alert_rule_test:
      - {alertname: FeelwireDeadLetters, eval_time: 29m}
      - alertname: FeelwireDeadLetters
        eval_time: 31m
        exp_alerts:
          - exp_labels: {job: feelwire, severity: warning, stage: score}
            exp_annotations: {summary: The score stage has set records aside.}
          - exp_labels: {job: feelwire, severity: warning, stage: ingest}
            exp_annotations: {summary: The ingest stage has set records aside.}
      - {alertname: FeelwireDeadLetters, eval_time: 50m}

  - name: vectors are stale when old or never loaded, unless there is nothing to learn from
    interval: 5m
    input_series:
      - {series: 'feelwire_vectors_version{job="feelwire", namespace="old", stage="score"}', values: 7x90}
      - {series: 'feelwire_vectors_version{job="feelwire", namespace="old", stage="embed"}', values: 7x90}
      - {series: 'feelwire_vectors_published_timestamp_seconds{job="feelwire", namespace="old", stage="score"}', values: -90000x90}
      - {series: 'feelwire_samples_total{job="feelwire", namespace="old"}', values: 0+100x90}
      - {series: 'feelwire_vectors_version{job="feelwire", namespace="shipped", stage="score"}', values: 0x90}
      - {series: 'feelwire_vectors_version{job="feelwire", namespace="shipped", stage="embed"}', values: 7x90}
      - {series: 'feelwire_samples_total{job="feelwire", namespace="shipped"}', values: 0+100x90}
      - {series: 'feelwire_vectors_version{job="feelwire", namespace="fresh", stage="score"}', values: 7x90}
      - {series: 'feelwire_vectors_version{job="feelwire", namespace="fresh", stage="embed"}', values: 7x90}
      - {series: 'feelwire_vectors_published_timestamp_seconds{job="feelwire", namespace="fresh", stage="score"}', values: 0x90}
      - {series: 'feelwire_samples_total{job="feelwire", namespace="fresh"}', values: 0+100x90}
      - {series: 'feelwire_vectors_version{job="feelwire", namespace="no-samples", stage="score"}', values: 0x90}
      - {series: 'feelwire_vectors_version{job="feelwire", namespace="no-samples", stage="embed"}', values: 0x90}
      - {series: 'feelwire_samples_total{job="feelwire", namespace="no-samples"}', values: 0x90}
      - {series: 'feelwire_vectors_version{job="feelwire", namespace="no-embed", stage="score"}', values: 0x90}
      - {series: 'feelwire_samples_total{job="feelwire", namespace="no-embed"}', values: 0+100x90}
    alert_rule_test:
      - {alertname: FeelwireVectorsStale, eval_time: 5h}
      - alertname: FeelwireVectorsStale
        eval_time: 7h
        exp_alerts:
          - exp_labels: {job: feelwire, namespace: old, severity: warning}
            exp_annotations: {summary: "Samples are arriving, but the scorers have no vectors from the last day."}
          - exp_labels: {job: feelwire, namespace: shipped, severity: warning}
            exp_annotations: {summary: "Samples are arriving, but the scorers have no vectors from the last day."}

  - name: rejections fire until a version is published
    interval: 1h
    input_series:
      - {series: 'feelwire_vector_candidates_total{job="feelwire", outcome="rejected"}', values: 0+1x6}
      - {series: 'feelwire_vector_candidates_total{job="feelwire", outcome="published"}', values: 0x4 1 1}
    alert_rule_test:
      - {alertname: FeelwireVectorsRejected, eval_time: 2h}
      - alertname: FeelwireVectorsRejected
        eval_time: 4h
        exp_alerts:
          - exp_labels: {job: feelwire, severity: warning}
            exp_annotations: {summary: The gate keeps rejecting new versions of the vectors.}
      - {alertname: FeelwireVectorsRejected, eval_time: 5h}
