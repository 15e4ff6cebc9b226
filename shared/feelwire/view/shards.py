"""The store's shards, read as one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from feelwire import layout
from feelwire.layout import DAY, Entry, Glance, ShardReader
from feelwire.periods import Bucket
from feelwire.records import Polarity

Totals = defaultdict[str, int]
"""Counters by the names that `feelwire.layout` gives them."""

_MOST_REPOSTED = 200


class Drawn(NamedTuple):
    glance: Glance
    weight: float  # how many posts it stands for


class Shards:
    def __init__(self, shards: Sequence[ShardReader]) -> None:
        self._shards = shards

    def targets(self) -> dict[str, str]:
        """Each target's latest name, by its id."""
        (listed,) = self._rankings([layout.TARGETS], layout.INDEX_LIMIT)
        oldest_first = sorted(listed, key=lambda item: (-item[1], item[0]))
        names = (layout.decode_target(member) for member, _ in oldest_first)
        return {target.id: target.name for target in names}

    def count_all_targets(self) -> bool:
        """Whether `ALL_TARGETS` stands for everything that is stored."""
        marks = (shard.rankings([layout.ALL_COUNTED, layout.TARGETS], 1) for shard in self._shards)
        return all(counted or not targets for counted, targets in marks)

    def days(self, target_ids: Sequence[str]) -> list[list[int]]:
        """For each target, the starts of the days on which it has had counts, in order."""
        listed = self._rankings(list(map(layout.days_name, target_ids)), layout.INDEX_LIMIT)
        return [sorted({-score for _, score in days}) for days in listed]

    def counts(self, asked: Sequence[tuple[str, Sequence[Bucket]]]) -> list[Totals]:
        """For each target and its buckets, the sum of their counters."""
        totals: list[Totals] = [defaultdict(int) for _ in asked]
        names, owners = [], []
        for total, (target_id, buckets) in zip(totals, asked, strict=True):
            names += [layout.counts_name(target_id, width, start) for start, width in buckets]
            owners += [total] * len(buckets)
        for shard in self._shards if names else ():
            for total, counters in zip(owners, shard.counters(names), strict=True):
                for field, amount in counters.items():
                    total[field] += amount
        return totals

    def sample(
        self, target_id: str, buckets: Sequence[Bucket], polarity: Polarity, budget: int
    ) -> list[Drawn]:
        """Every opinion if there are no more than `budget`, or else about that many, fairly."""
        names = [layout.counts_name(target_id, b.width, b.start) for b in buckets]
        sizes = [[c.get(polarity, 0) for c in shard.counters(names)] for shard in self._shards]
        rate = min(1.0, budget / max(1, sum(map(sum, sizes))))
        drawn: list[Drawn] = []
        for shard, in_buckets in zip(self._shards, sizes, strict=True):
            # One read serves all the buckets whose shares round up to the same power of two.
            reads: dict[int, list[tuple[str, int, int]]] = defaultdict(list)
            for bucket, size in zip(buckets, in_buckets, strict=True):
                if size:
                    share = max(1, round(size * rate))
                    name = layout.sample_name(target_id, bucket.width, bucket.start, polarity)
                    reads[1 << (share - 1).bit_length()].append((name, size, share))
            for limit, wanted in reads.items():
                rankings = shard.rankings([name for name, _, _ in wanted], limit)
                for (_, size, share), members in zip(wanted, rankings, strict=True):
                    taken = members[:share]
                    drawn += [Drawn(layout.decode_glance(m), size / len(taken)) for m, _ in taken]
        return sorted(drawn, key=lambda item: (item.glance.time, item.glance.key))

    def reposted(
        self, target_id: str, buckets: Sequence[Bucket], polarities: Iterable[Polarity]
    ) -> list[tuple[Glance, int]]:
        """The posts most reposted within the buckets, the most first."""
        names = [
            layout.shared_name(target_id, bucket.width, bucket.start, polarity)
            for polarity in polarities
            for bucket in buckets
        ]
        reposts: Counter[bytes] = Counter()
        for members in self._rankings(names, layout.SHARED_LIMIT):
            for member, score in members:
                reposts[member] -= score
        ranked = sorted(reposts.items(), key=lambda item: (-item[1], item[0]))
        return [(layout.decode_glance(member), count) for member, count in ranked[:_MOST_REPOSTED]]

    def entries(self, keys: Iterable[str]) -> dict[str, Entry]:
        """Those that hold a post. Only the bus knows a key's shard, so each is asked."""
        found: dict[str, Entry] = {}
        missing = list(dict.fromkeys(keys))
        for shard in self._shards if missing else ():
            stored = shard.values(list(map(layout.entry_name, missing)))
            for key, raw in zip(missing, stored, strict=True):
                if raw and (entry := layout.decode_entry(raw)).post:
                    found[key] = entry
            missing = [key for key in missing if key not in found]
        return found

    def _rankings(self, names: Sequence[str], limit: int) -> list[list[tuple[bytes, int]]]:
        merged: list[list[tuple[bytes, int]]] = [[] for _ in names]
        for shard in self._shards if names else ():
            for members, more in zip(merged, shard.rankings(names, limit), strict=True):
                members += more
        return merged


def total_reposts(entry: Entry) -> int:
    return sum(amount for cell, amount in entry.reach.items() if cell.startswith(f"{DAY}:"))
