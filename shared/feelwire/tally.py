"""Turns the ledger's entries into changes to the time buckets and their indexes."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

import msgspec

from feelwire import layout
from feelwire.layout import DAY, WIDTHS, Changes, Counters, Entry, Ranking
from feelwire.records import Opinion, ScoredPost

_encode = msgspec.json.Encoder().encode


class Tally:
    """Adds an entry to the buckets and indexes (sign 1), or takes it back (sign -1)."""

    def __init__(self, life: int, offset: int) -> None:
        self.changes = Changes()
        self._life = life
        self._offset = offset
        self._in_bucket: dict[tuple[int, int], list[Counters]] = defaultdict(list)

    def entry(self, entry: Entry, sign: int) -> None:
        post = entry.post
        if post is None:
            return
        if sign > 0:
            entry.counted_at, entry.reposted_at = self._offset, {}
        time = int(post.created_at.timestamp())
        place = zlib.crc32(post.key.encode()) if sign > 0 else None
        for opinion in post.opinions:
            target, glance = opinion.target_id or "", _glance(post, opinion)
            for width in WIDTHS:
                start = time - time % width
                amounts = self._amounts(target, width, start, sign, entry.counted_at)
                amounts[opinion.polarity] = amounts.get(opinion.polarity, 0) + 1
                amounts[opinion.emotion] = amounts.get(opinion.emotion, 0) + 1
                name = layout.sample_name(target, width, start, opinion.polarity)
                self._ranking(name, layout.SAMPLE_LIMIT)[glance] = place
            if sign > 0:
                self._index_day(target, time - time % DAY)
        self._index_author(post, sign)
        if entry.reach:
            self._reach(entry, post, entry.reach, sign)

    def reposts(self, entry: Entry, added: Mapping[str, int]) -> None:
        """Each cell that changes is counted anew, so that one offset stands for all of it."""
        if entry.post:
            self._reach(entry, entry.post, added.keys() & entry.reach, -1)
        for cell, amount in added.items():
            entry.reach[cell] = entry.reach.get(cell, 0) + amount
            entry.reposted_at[cell] = self._offset
            if entry.reach[cell] <= 0:
                del entry.reach[cell], entry.reposted_at[cell]
        if entry.post:
            self._reach(entry, entry.post, added.keys() & entry.reach, 1)
            self._index_author(entry.post, 1)  # which must last as long as the entry

    def _reach(self, entry: Entry, post: ScoredPost, cells: Collection[str], sign: int) -> None:
        for opinion in post.opinions:
            target, glance = opinion.target_id or "", _glance(post, opinion)
            field = layout.reach_field(opinion.polarity)
            for cell in cells:
                width, start = map(int, cell.split(":"))
                amount, added_at = entry.reach[cell], entry.reposted_at.get(cell, entry.counted_at)
                amounts = self._amounts(target, width, start, sign, added_at)
                amounts[field] = amounts.get(field, 0) + amount
                name = layout.shared_name(target, width, start, opinion.polarity)
                self._ranking(name, layout.SHARED_LIMIT)[glance] = -amount if sign > 0 else None
                if width == DAY and sign > 0:
                    self._index_day(target, start)

    def names(self, names: Iterable[layout.TargetName], ingested_at: int) -> None:
        for name in names:
            self._index(layout.TARGETS)[_encode(name)] = -ingested_at

    def close(self, counted_to: int | None) -> Changes:
        """Adds what tells a reader the stored period, without a look at every target."""
        for (width, start), counters in self._in_bucket.items():
            total = sum(sum(each.amounts.values()) for each in counters)
            name = layout.counts_name(layout.ALL_TARGETS, width, start)
            every = self.changes.counters.setdefault(name, Counters(self._life))
            every.amounts["any"], every.renew = total, True
            for added_at, taken in (item for each in counters for item in each.taken.items()):
                every.taken.setdefault(added_at, {"any": 0})["any"] += sum(taken.values())
            if width == DAY:
                self._index_day(layout.ALL_TARGETS, start)
                self._index(layout.TARGETS)  # to renew it
        self._index(layout.ALL_COUNTED)[b"offset"] = counted_to
        return self.changes

    def _index_author(self, post: ScoredPost, sign: int) -> None:
        if post.author:
            place = -int(post.created_at.timestamp()) if sign > 0 else None
            self._index(layout.author_name(post.author))[post.key.encode()] = place

    def _index_day(self, target: str, day: int) -> None:
        self._index(layout.days_name(target))[b"%d" % day] = -day

    def _amounts(
        self, target: str, width: int, start: int, sign: int, added_at: int | None
    ) -> dict[str, int]:
        """What to add to a bucket, or what to take back of that which was added at an offset."""
        name = layout.counts_name(target, width, start)
        if name not in self.changes.counters:
            self.changes.counters[name] = Counters(self._life)
            self._in_bucket[width, start].append(self.changes.counters[name])
        counters = self.changes.counters[name]
        if sign > 0:
            return counters.amounts
        # Of an earlier release's entry, all that is known is that it came before this batch.
        return counters.taken.setdefault(self._offset - 1 if added_at is None else added_at, {})

    def _ranking(self, name: str, limit: int, renew: bool = False) -> dict[bytes, int | None]:
        if name not in self.changes.rankings:
            self.changes.rankings[name] = Ranking(self._life, limit, renew)
        return self.changes.rankings[name].scores

    def _index(self, name: str) -> dict[bytes, int | None]:
        return self._ranking(name, layout.INDEX_LIMIT, renew=True)


def _glance(post: ScoredPost, opinion: Opinion) -> bytes:
    cause = opinion.cause.text[: layout.CAUSE_LIMIT] if opinion.cause else None
    time = int(post.created_at.timestamp())
    return _encode(layout.Glance(post.key, time, opinion.emotion, cause))
