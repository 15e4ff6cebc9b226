"""Every metric, declared once. No label's value comes from a post."""

from prometheus_client import Counter, Gauge, Histogram, metrics

metrics.disable_created_metrics()  # type: ignore[no-untyped-call]

MAX_TARGET_LABELS = 100
OTHER_TARGETS = "(other)"

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300)

RECORDS = Counter(
    "feelwire_records_total",
    "Records that a stage has finished with; each has exactly one outcome.",
    ["stage", "outcome"],
)
ERRORS = Counter(
    "feelwire_errors_total", "Errors by kind: invalid, retryable or fatal.", ["stage", "kind"]
)
DEAD_LETTERS = Counter(
    "feelwire_dead_letters_total", "Records confirmed in the dead-letter topic.", ["stage"]
)
LAST_STEP = Gauge(
    "feelwire_last_step_timestamp_seconds", "When a stage's loop last turned.", ["stage"]
)
BATCH_SECONDS = Histogram(
    "feelwire_batch_duration_seconds",
    "Time to compute and write one batch.",
    ["stage"],
    buckets=_SECONDS,
)
LAG = Gauge("feelwire_lag_records", "Records waiting in this process's partitions.", ["stage"])

SAMPLES = Counter("feelwire_samples_total", "Emoticon-labelled samples sent.", ["label"])
SOURCE_CONNECTED = Gauge("feelwire_source_connected", "1 while a live source is up.", ["source"])
SOURCE_LAST_EVENT = Gauge(
    "feelwire_source_last_event_timestamp_seconds",
    "When a live source last sent anything, a keep-alive included.",
    ["source"],
)
SOURCE_RECONNECTS = Counter("feelwire_source_reconnects_total", "Reconnections.", ["source"])
SOURCE_GAPS = Counter("feelwire_source_gaps_total", "Gaps too old to be replayed.", ["source"])
BUDGET_SPENT = Gauge("feelwire_budget_spent_dollars", "Spent this UTC day.", ["source"])
BUDGET_LIMIT = Gauge("feelwire_budget_limit_dollars", "The daily budget.", ["source"])
WATCHLIST_RELOADS = Counter(
    "feelwire_watchlist_reloads_total", "Watchlist edits, loaded or refused.", ["outcome"]
)

# A gauge without labels reads 0 in every process, so those of one stage carry its name.
VOCABULARY = Gauge("feelwire_vocabulary_words", "Words that have vectors.", ["stage"])
UNKNOWN_WORDS = Gauge(
    "feelwire_unknown_word_ratio", "The share of recent tokens that have no vector.", ["stage"]
)
GATE_SCORE = Gauge(
    "feelwire_gate_score", "Macro-F1 on the gate's set, from 0 to 1.", ["model", "vectors"]
)
VECTOR_CANDIDATES = Counter(
    "feelwire_vector_candidates_total", "Candidate versions, published or rejected.", ["outcome"]
)
VECTORS_VERSION = Gauge("feelwire_vectors_version", "The version of the vectors in use.", ["stage"])
VECTORS_PUBLISHED = Gauge(
    "feelwire_vectors_published_timestamp_seconds", "When those vectors were published.", ["stage"]
)

MODEL = Gauge("feelwire_model_info", "1 for the model that is scoring.", ["model"])
OPINIONS = Counter(
    "feelwire_opinions_total",
    f"Opinions written to the topic. Targets after the first {MAX_TARGET_LABELS} share a label.",
    ["target", "polarity", "emotion"],
)
DELIVERY_SECONDS = Histogram(
    "feelwire_delivery_seconds", "Time from ingest to the store.", buckets=_SECONDS
)
LAST_RECORDED = Gauge(
    "feelwire_last_recorded_timestamp_seconds",
    "When the newest record in the store was ingested.",
    ["stage"],
)
STORE_REWINDS = Counter(
    "feelwire_store_rewinds_total",
    "Times that a partition's store had lost data, and was refilled.",
)
ALERTS = Counter("feelwire_alerts_total", "Incidents raised.", ["target", "kind"])
WEBHOOKS = Counter("feelwire_webhooks_total", "Webhook calls, sent or failed.", ["outcome"])

_labelled_targets: set[str] = set()


def target_label(target: str) -> str:
    """The target's name, while that keeps the number of series bounded."""
    if len(_labelled_targets) < MAX_TARGET_LABELS:
        _labelled_targets.add(target)
    return target if target in _labelled_targets else OTHER_TARGETS
