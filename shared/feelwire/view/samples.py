"""Draws fair samples of opinions from the shards, many samples to a read."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from feelwire import layout
from feelwire.layout import Glance, ShardReader
from feelwire.periods import Bucket
from feelwire.records import Polarity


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
    samples: list[list[Drawn]] = [[] for _ in wanted]
    for shard, sizes in zip(shards, held, strict=True):
        # One read serves all the rankings whose shares round up to the same power of two.
        reads: dict[int, list[tuple[str, int, int, list[Drawn]]]] = defaultdict(list)
        for sample, in_rankings, total in zip(samples, sizes, totals, strict=True):
            for name, size in in_rankings.items():
                share = max(1, round(size * min(1.0, budget / total)))
                reads[1 << (share - 1).bit_length()].append((name, size, share, sample))
        for limit, parts in reads.items():
            rankings = shard.rankings([name for name, *_ in parts], limit)
            for (_, size, share, sample), members in zip(parts, rankings, strict=True):
                taken = members[:share]
                sample += [Drawn(layout.decode_glance(m), size / len(taken)) for m, _ in taken]
    return [sorted(sample, key=lambda d: (d.glance.time, d.glance.key)) for sample in samples]


def _held(shard: ShardReader, wanted: Sequence[Wanted]) -> list[dict[str, int]]:
    """For each, the names of the shard's rankings that hold any of it, with how many they count."""
    cells = list(dict.fromkeys((w.target_id, bucket) for w in wanted for bucket in w.buckets))
    names = [[layout.counts_name(target_id, b.width, b.start)] for target_id, b in cells]
    counts = dict(zip(cells, shard.totals(names), strict=True))
    return [
        {
            layout.sample_name(target_id, bucket.width, bucket.start, polarity): size
            for bucket in buckets
            if (size := counts[target_id, bucket].get(polarity))
        }
        for target_id, buckets, polarity in wanted
    ]
