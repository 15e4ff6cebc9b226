"""The store's shards, read as one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from feelwire import layout
from feelwire.layout import Entry, Glance, ShardReader
from feelwire.periods import Bucket
from feelwire.records import Polarity
from feelwire.view.samples import Drawn, Wanted, draw
from feelwire.view.sparse import Asked, worth_reading

Totals = defaultdict[str, int]
"""Counters by the names that `feelwire.layout` gives them."""

_MOST_REPOSTED = 200
_ASKED_AT_ONCE = 1_000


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
        return all(layout.counts_all_targets(s, s.position().offset) for s in self._shards)

    def days(self, target_ids: Sequence[str]) -> list[list[int]]:
        """For each target, the starts of the days on which it has had counts, in order."""
        listed = self._rankings(list(map(layout.days_name, target_ids)), layout.INDEX_LIMIT)
        return [sorted({-score for _, score in days}) for days in listed]

    def counts(self, asked: Asked) -> list[Totals]:
        """For each target and its buckets, the sum of their counters."""
        totals: list[Totals] = []
        for first in range(0, len(asked), _ASKED_AT_ONCE):
            some = asked[first : first + _ASKED_AT_ONCE]
            read = [_totals(shard, some) for shard in self._shards] or [[{}] * len(some)]
            totals += map(layout.sum_counters, zip(*read, strict=True))
        return totals

    def samples(self, wanted: Sequence[Wanted], budget: int) -> list[list[Drawn]]:
        return draw(self._shards, wanted, budget)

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


def _totals(shard: ShardReader, asked: Asked) -> list[dict[str, int]]:
    return shard.totals(
        [
            [layout.counts_name(target_id, width, start) for start, width in buckets]
            for target_id, buckets in worth_reading(shard, asked)
        ]
    )
