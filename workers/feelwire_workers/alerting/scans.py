"""Chooses which targets and days to search for incidents: those whose counts have changed."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec

from feelwire.detection import Tally, may_spike, tallies
from feelwire.layout import DAY
from feelwire.periods import Period
from feelwire.spikes import Thresholds
from feelwire.view import View
from feelwire_workers.alerting.mirror import Mirror

_decode_searched = msgspec.json.Decoder(dict[int, Tally]).decode


class Scan(NamedTuple):
    target_id: str
    period: Period
    thresholds: Thresholds


class Scans:
    """Each generator counts a scan as done only when it is asked for the next one."""

    def __init__(self, mirror: Mirror, thresholds: Callable[[str], Thresholds | None]) -> None:
        """`thresholds` gives None for a muted target."""
        self._mirror = mirror
        self._thresholds = thresholds
        self._recent: dict[str, tuple[Tally, Thresholds]] = {}
        self._unsettled: dict[str, dict[int, Tally]] = {}

    def recent(self, view: View, period: Period) -> Iterator[Scan]:
        days = Period.covering(period.start - DAY, period.end, DAY)
        totals = tallies(view, [(target_id, days) for target_id in view.targets])
        for target_id, tally in zip(view.targets, totals, strict=True):
            thresholds = self._thresholds(target_id)
            if thresholds and self._recent.get(target_id) != (tally, thresholds):
                if may_spike(thresholds, tally):
                    yield Scan(target_id, period, thresholds)
                self._recent[target_id] = tally, thresholds

    def past(self, view: View, before: float, *, settled: bool) -> Iterator[Scan | None]:
        """Whole days, with None after each target.

        Unless the store is known to be `settled`, a target waits until two rounds see the same
        counts: half of an archive, read in any order, can look like a spike.
        """
        for target_id in view.targets:
            if thresholds := self._thresholds(target_id):
                days = [day for day in view.days(target_id) if day < before]
                read = tallies(view, [(target_id, Period(day, day + DAY)) for day in days])
                counts = dict(zip(days, read, strict=True))
                yield from self._changed_days(target_id, counts, thresholds, settled)
            yield None

    def _changed_days(
        self, target_id: str, counts: dict[int, Tally], thresholds: Thresholds, settled: bool
    ) -> Iterator[Scan]:
        name = f"searched:{target_id}"
        searched = _decode_searched(self._mirror.recall(name) or b"{}")
        changed = [day for day, tally in counts.items() if searched.get(day) != tally]
        if not changed:
            return
        if self._unsettled.pop(target_id, None) != counts and not settled:
            self._unsettled[target_id] = counts
            return
        for day in changed:
            if may_spike(thresholds, counts[day], counts.get(day - DAY, Tally())):
                yield Scan(target_id, Period(day, day + DAY), thresholds)
        self._mirror.note(name, msgspec.json.encode(counts))
