"""What the store holds for each partition of the `opinions` topic, and under which names."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

import msgspec
from msgspec import Struct

from feelwire.records import Emotion, Polarity, ScoredPost

FIVE_MINUTES, HOUR, DAY = 300, 3_600, 86_400
WIDTHS = (FIVE_MINUTES, HOUR, DAY)
"""The lengths, in seconds, of the time buckets. Every opinion counts once in each length."""

SUCCESSION = DAY
"""How much of its life a write to a bucket may lose.

A bucket cannot be renewed, or it would count and quote posts whose entries are gone. So a write
that would lose more also starts a successor, which gets it and all later ones, and stands in for
the bucket once that has expired. A successor may have one in turn.
"""

SAMPLE_LIMIT = 2_000
SHARED_LIMIT = 20
INDEX_LIMIT = 100_000
CAUSE_LIMIT = 200

TARGETS = "targets"
"""A ranking of `TargetName`s, the most recently ingested first."""

ALL_TARGETS = ""
"""Stands for a target's id. Its counters only tell which buckets hold anything of any target."""

ALL_COUNTED = "all-counted"
"""A ranking with one member, scored by the offset up to which `ALL_TARGETS` has all of the shard.

Release 0.1.0 does not count it, and in a rolling update may write between two batches that do.
"""

FILLING = "filling"
"""A random value that lasts until the shard is emptied, for a refill passes the same offsets."""


def entry_name(key: str) -> str:
    """An `Entry`, for the key of a post, an edit, a repost or an account."""
    return f"entry:{key}"


def counts_name(target_id: str, width: int, start: int) -> str:
    """Counters: posts under each polarity and each emotion, and reposts under `reach_field`."""
    return f"counts:{width}:{start}:{target_id}"


def reach_field(polarity: Polarity) -> str:
    return f"reach_{polarity}"


def sample_name(target_id: str, width: int, start: int, polarity: Polarity) -> str:
    """A ranking of `Glance`s by a hash of their key, so that any prefix is a fair sample."""
    return f"sample:{width}:{start}:{polarity}:{target_id}"


def shared_name(target_id: str, width: int, start: int, polarity: Polarity) -> str:
    """A ranking of `Glance`s, scored by minus their reposts within the bucket."""
    return f"shared:{width}:{start}:{polarity}:{target_id}"


def days_name(target_id: str) -> str:
    """A ranking of the starts of the days on which the target has counts, the latest first."""
    return f"days:{target_id}"


def author_name(author: str) -> str:
    """A ranking of the keys of an author's posts."""
    return f"author:{author}"


class Entry(Struct, omit_defaults=True):
    """All that is known of one key. Whatever it added to the buckets can be taken back from it."""

    post: ScoredPost | None = None
    ingested_at: int = 0  # of this version of the post, in milliseconds
    reach: dict[str, int] = {}  # reposts by "width:start"; they may arrive before the post
    deleted: bool = False
    edit_of: str | None = None  # under an edit's own id: its post's key
    repost_of: tuple[str, int] | None = None  # under a repost's id: its post's key, and its time
    # For `Counters.taken`. Earlier releases wrote neither.
    counted_at: int | None = None  # the shard's offset when all of it was last added
    reposted_at: dict[str, int] = {}  # the same, for the cells of `reach` that have changed since


class Glance(Struct, frozen=True, array_like=True, gc=False):
    """As much of an opinion as a list of reasons needs; its entry has the rest."""

    key: str
    time: int
    emotion: Emotion
    cause: str | None


class TargetName(Struct, frozen=True, array_like=True):
    id: str
    name: str


decode_entry = msgspec.json.Decoder(Entry).decode
decode_glance = msgspec.json.Decoder(Glance).decode
decode_target = msgspec.json.Decoder(TargetName).decode


class Value(Struct, array_like=True, gc=False):
    content: bytes | None  # None removes it
    life: int


class Counters(Struct, array_like=True):
    """Amounts to add and take back. A counter that falls to zero or below is removed.

    A name that has expired starts again from nothing, and `SINCE` keeps the offset at which it did.
    What was added before that has gone already, so it is not taken back.
    """

    life: int  # from the first write: a bucket must not outlive the entries that it counts
    amounts: dict[str, int] = {}
    renew: bool = False  # count the life from the latest write instead
    taken: dict[int, dict[str, int]] = {}  # by the offset at which they were added


SINCE = "since"
"""Stored among the counters, and left out of their totals."""


def sum_counters(counters: Iterable[Mapping[str, int]]) -> defaultdict[str, int]:
    total: defaultdict[str, int] = defaultdict(int)
    for amounts in counters:
        for field, amount in amounts.items():
            total[field] += amount
    return total


class Ranking(Struct, array_like=True):
    """Members to place by score, lowest first, or with None to remove. `limit` of them stay."""

    life: int
    limit: int
    renew: bool = False  # count the life from the latest write, not the first
    scores: dict[bytes, int | None] = {}


class Changes(Struct, array_like=True):
    """One atomic write to a shard, by name. Lives are in seconds.

    A value's life, or one that is renewed, never gets shorter, and any other never gets longer, but
    has successors. So no bucket outlives its entries and indexes, however the retention is changed.
    """

    values: dict[str, Value] = {}
    counters: dict[str, Counters] = {}
    rankings: dict[str, Ranking] = {}
    expected: dict[str, bytes | None] = {}  # unless these values are so, nothing is written


class Position(NamedTuple):
    """How far a shard has read its partition. An empty shard is at offset 0."""

    offset: int = 0
    partitions: int = 0  # of the topic, and so the number of shards
    checked_at: float = 0.0  # when a recorder last wrote, or found nothing to write


class ShardReader(Protocol):
    """Reads by name. A name that holds nothing gives None or an empty collection."""

    def position(self) -> Position: ...

    def values(self, names: Sequence[str]) -> list[bytes | None]: ...

    def totals(self, groups: Sequence[Sequence[str]]) -> list[dict[str, int]]:
        """For each group of names, the sums of their counters."""

    def rankings(self, names: Sequence[str], limit: int) -> list[list[tuple[bytes, int]]]:
        """The first `limit` members of each, with their scores."""


def counts_all_targets(shard: ShardReader, offset: int) -> bool:
    """Whether `ALL_TARGETS` stands for everything in a shard that has reached `offset`."""
    counted, targets = shard.rankings([ALL_COUNTED, TARGETS], 1)
    return not targets or any(reached >= offset for _, reached in counted)
