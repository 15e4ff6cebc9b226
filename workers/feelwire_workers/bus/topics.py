"""The topics, and how long each keeps its records."""

from enum import StrEnum
from typing import NamedTuple

from feelwire.layout import DAY, HOUR, SUCCESSION
from feelwire_workers.settings import Settings

MAX_VALUE_BYTES = 8_000_000
SCORERS = "score"  # the group that relays `posts`


class Topic(StrEnum):
    POSTS = "posts"
    OPINIONS = "opinions"
    SAMPLES = "samples"
    VECTORS = "vectors"
    STATE = "state"
    ALERTS = "alerts"
    DEAD_LETTERS = "dead-letters"


class Policy(NamedTuple):
    """Times are in seconds, and None is never."""

    expire_after: int | None
    compact_after: int | None
    partitioned: bool = False


def policies(settings: Settings) -> dict[Topic, Policy]:
    posts_life = settings.kafka.posts_retention_days * DAY
    # As long as the store's longest-lived keys, so that it can always be rebuilt.
    history = settings.retention + SUCCESSION
    # Not sooner: a scorer that is behind must still see a deletion that a repeat has followed.
    settled = 12 * HOUR
    return {
        Topic.POSTS: Policy(posts_life, settled, partitioned=True),
        Topic.OPINIONS: Policy(history, settled, partitioned=True),
        Topic.SAMPLES: Policy(DAY, None),
        Topic.VECTORS: Policy(None, 0),
        Topic.STATE: Policy(None, 0),
        Topic.ALERTS: Policy(history, None),
        Topic.DEAD_LETTERS: Policy(posts_life, None),
    }
