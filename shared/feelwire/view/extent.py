"""Finds the first and the last five minutes that hold anything."""

from collections.abc import Sequence

from feelwire.layout import DAY, FIVE_MINUTES
from feelwire.periods import Bucket, Period
from feelwire.view.shards import Shards


def extent(shards: Shards, target_ids: Sequence[str]) -> Period | None:
    days = sorted({day for listed in shards.days(target_ids) for day in listed})
    buckets = [Bucket(day, DAY) for day in days]
    first, last = (_edge(shards, target_ids, buckets, direction) for direction in (1, -1))
    return Period(first.start, last.start + last.width) if first and last else None


def _edge(
    shards: Shards, target_ids: Sequence[str], buckets: list[Bucket], direction: int
) -> Bucket | None:
    """The first bucket in this direction that holds anything, as narrow as it can be told."""
    if not buckets:
        return None
    buckets = buckets[::direction]
    # Mostly there is one target, and then this is the only read.
    probe = shards.counts([(target_ids[0], [bucket]) for bucket in buckets])
    for bucket, probed in zip(buckets, probe, strict=True):
        counts = [probed, *shards.counts([(target_id, [bucket]) for target_id in target_ids[1:]])]
        if filled := [
            target_id for target_id, held in zip(target_ids, counts, strict=True) if held
        ]:
            within = bucket.split() if bucket.width > FIVE_MINUTES else []
            return _edge(shards, filled, within, direction) or bucket
    return None
