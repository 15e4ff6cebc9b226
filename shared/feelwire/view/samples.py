"""Draws fair samples of opinions from the shards, many samples to a read."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from feelwire import layout
from feelwire.layout import Glance, ShardReader
from feelwire.periods import Bucket
from feelwire.records import Polarity
from feelwire.view.sparse import worth_reading


class Wanted(NamedTuple):
    target_id: str
    buckets: Sequence[Bucket]
    polarity: Polarity


class Drawn(NamedTuple):
    glance: Glance
    weight: float  # how many posts it stands for


def draw(shards: Sequence[ShardReader], wanted: Sequence[Wanted], budget: int) -> list[list[Drawn]]:
    """Every opinion of each if there are no more than `budget`, or else about that many."""
    held = [_held(shard, wanted) for shard in shards]
    totals = [sum(sum(sizes[index].values()) for sizes in held) for index in range(len(wanted))]
    quotas = [_Quota(min(1.0, budget / max(total, 1))) for total in totals]
    samples: list[list[Drawn]] = [[] for _ in wanted]
    for shard, sizes in zip(shards, held, strict=True):
        # One read serves all the rankings whose shares round up to the same power of two.
        reads: dict[int, list[tuple[str, int, float, list[Drawn]]]] = defaultdict(list)
        for sample, in_rankings, quota in zip(samples, sizes, quotas, strict=True):
            for name, size in in_rankings.items():
                share, stands_for = quota.take(size)
                if share:
                    reads[1 << (share - 1).bit_length()].append((name, share, stands_for, sample))
        for limit, parts in reads.items():
            rankings = shard.rankings([name for name, *_ in parts], limit)
            for (_, share, stands_for, sample), members in zip(parts, rankings, strict=True):
                taken = [layout.decode_glance(member) for member, _ in members[:share]]
                sample += [Drawn(glance, stands_for / len(taken)) for glance in taken]
    return [sorted(sample, key=lambda d: (d.glance.time, d.glance.key)) for sample in samples]


class _Quota:
    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._owed = 0.45  # about half, so that neither end of a period is favoured

    def take(self, size: int) -> tuple[int, float]:
        """How many of a bucket's posts to draw, and how many those stand for."""
        due = size * self._rate
        if due >= 1:
            return round(due), size
        # Buckets that are too small for one each take turns.
        share, self._owed = divmod(self._owed + due, 1)
        return int(share), 1 / self._rate


def _held(shard: ShardReader, wanted: Sequence[Wanted]) -> list[dict[str, int]]:
    """For each, the names of the shard's rankings that hold any of it, with how many they count."""
    asked = worth_reading(shard, [(w.target_id, w.buckets) for w in wanted])
    cells = list(dict.fromkeys((key, bucket) for key, buckets in asked for bucket in buckets))
    names = [[layout.counts_name(target_id, b.width, b.start)] for target_id, b in cells]
    counts = dict(zip(cells, shard.totals(names), strict=True))
    return [
        {
            layout.sample_name(target_id, bucket.width, bucket.start, polarity): size
            for bucket in buckets
            if (size := counts[target_id, bucket].get(polarity))
        }
        for (target_id, buckets), (*_, polarity) in zip(asked, wanted, strict=True)
    ]
