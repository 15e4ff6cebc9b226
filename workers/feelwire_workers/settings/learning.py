"""Settings for the embedding worker."""

from pydantic import Field

from feelwire_workers.settings.section import Section


class LearningSettings(Section):
    publish_samples: int = Field(default=50_000, ge=1)
    """Offer a version after this many samples, counted in whole batches of 2,000."""
    publish_seconds: float = Field(default=3600, gt=0)
    """Also offer one once the worker has caught up, and a sample has waited this long."""
    min_count: int = Field(default=5, ge=1)
    """A word enters the vocabulary when this many samples have used it."""
    max_words: int = Field(default=10_000, ge=100, le=50_000)
    """The most words learned at one time; the least used make room."""
    stale_samples: int = Field(default=2_000_000, ge=1)
    """A learned word leaves after this many samples in a row without it."""
    gate_tolerance: float = Field(default=0.01, ge=0, le=1)
    """The macro-F1, from 0 to 1, that a version may lose on the gate's posts."""
    keep_versions: int = Field(default=24, ge=2, le=1000)
    """Versions kept for rolling back, besides a pinned one and any that serves in its place."""
