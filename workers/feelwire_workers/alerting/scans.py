"""Chooses which targets and days to search for incidents: those whose counts have changed."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec

from feelwire.detection import REPOSTS, may_spike
from feelwire.layout import DAY, Changes, ShardReader, Value
from feelwire.periods import Period
from feelwire.spikes import Thresholds
from feelwire.view import View

Mark = tuple[int, int, int]
"""Enough of a period's counts to tell that they have changed."""

_decode_marks = msgspec.json.Decoder(dict[int, Mark]).decode


class Scan(NamedTuple):
    target_id: str
    period: Period
    thresholds: Thresholds


class Scans:
    """Each generator counts a scan as done only when it is asked for the next one."""

    def __init__(self, thresholds: Callable[[str], Thresholds | None]) -> None:
        """`thresholds` gives None for a muted target."""
        self._thresholds = thresholds
        self._recent: dict[str, tuple[Mark, Thresholds]] = {}
        self._unsettled: dict[str, dict[int, Mark]] = {}

    def recent(self, view: View, period: Period) -> Iterator[Scan]:
        days = Period.covering(period.start - DAY, period.end, DAY)
        totals = view.counts([(target_id, days) for target_id in view.targets])
        for target_id, counts in zip(view.targets, totals, strict=True):
            thresholds = self._thresholds(target_id)
            if thresholds and self._recent.get(target_id) != (_mark(counts), thresholds):
                if may_spike(counts, thresholds):
                    yield Scan(target_id, period, thresholds)
                self._recent[target_id] = _mark(counts), thresholds

    def past(
        self,
        view: View,
        before: float,
        notes: ShardReader,
        note: Callable[[Changes], None],
        life: int,
        *,
        settled: bool,
    ) -> Iterator[Scan | None]:
        """Whole days, with None after each target.

        Unless the store is known to be `settled`, a target waits until two rounds see the same
        counts: half of an archive, read in any order, can look like a spike.
        """
        for target_id in view.targets:
            if thresholds := self._thresholds(target_id):
                days = [day for day in view.days(target_id) if day < before]
                read = view.counts([(target_id, Period(day, day + DAY)) for day in days])
                counts = dict(zip(days, read, strict=True))
                marks = {day: _mark(counts[day]) for day in days}
                (noted,) = notes.values([f"searched:{target_id}"])
                searched = _decode_marks(noted or b"{}")
                changed = [day for day in days if searched.get(day) != marks[day]]
                if changed and (self._unsettled.pop(target_id, None) == marks or settled):
                    for day in changed:
                        if may_spike(counts[day] + counts.get(day - DAY, Counter()), thresholds):
                            yield Scan(target_id, Period(day, day + DAY), thresholds)
                    note(
                        Changes({f"searched:{target_id}": Value(msgspec.json.encode(marks), life)})
                    )
                elif changed:
                    self._unsettled[target_id] = marks
            yield None


def _mark(counts: Counter[str]) -> Mark:
    return counts["negative"], counts["neutral"] + counts["positive"], counts[REPOSTS]
