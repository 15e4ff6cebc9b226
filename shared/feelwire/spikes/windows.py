"""The stretches of time that are tested, with the posts that each holds and was expected to."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from feelwire.layout import FIVE_MINUTES, HOUR
from feelwire.periods import Period
from feelwire.spikes.baseline import Baseline, Series, is_gap, sum_before
from feelwire.vectors import Ints

PER_HOUR = HOUR // FIVE_MINUTES

_LENGTHS = np.array([2, 3, 4, 6, PER_HOUR])
_LEAST_CORRECTION = 0.75  # a quiet hour may have been a short gap
_DRIFT = 0.015  # the wobble of traffic from one hour to the next, however exactly that is known


class Counts(NamedTuple):
    """Consecutive buckets from `start`. `reposts` are those of negative posts."""

    start: int
    negative: Series
    other: Series
    reposts: Series


class Windows:
    """A row for each length, the hour last, and a column for each bucket of `fine` to end with.

    Less is expected of the bucket that holds `now`.
    """

    def __init__(self, hourly: Counts, fine: Counts, now: float) -> None:
        self.hourly, self.fine = hourly, fine
        self.baseline = Baseline(hourly.negative, hourly.other)
        self._now = (now - fine.start) / FIVE_MINUTES
        self._first_hour = (fine.start - hourly.start) // HOUR
        self.ends = np.arange(2 * PER_HOUR, len(fine.negative)) + 1
        self.starts = self.ends - _LENGTHS[:, None]
        self.hours = self._first_hour + self.starts // PER_HOUR
        self._hour_before = sum_before(fine.negative + fine.other, PER_HOUR)[self.starts]

    def sums(self, counts: Series) -> Series:
        totals = np.concatenate([[0], np.cumsum(counts)])
        sums: Series = totals[self.ends] - totals[self.starts]
        return sums

    def traffic(self) -> tuple[Series, Series, Series]:
        """Each window's posts: as forecast, as corrected by the hour before, and its wobble."""
        forecast = self.forecast(self.hours, self.starts, self.ends)
        before = self.forecast(self.hours, self.starts - PER_HOUR, self.starts)
        prior = 1 / self.baseline.traffic_wobble[self.hours]
        seen = prior + self._hour_before
        correction = np.maximum(seen / (prior + before), _LEAST_CORRECTION)
        return forecast, forecast * correction, 1 / seen + 0.5 / prior + _DRIFT

    def after_gap(self) -> NDArray[np.bool_]:
        """Whether collection had stopped shortly before each window."""
        just_now = is_gap(self._hour_before, self.baseline.typical[self.hours])
        after_gap: NDArray[np.bool_] = just_now | self.baseline.after_gap[self.hours]
        return after_gap

    def forecast(self, hours: Ints, starts: Ints, ends: Ints) -> Series:
        """The posts from one bucket to another, as forecast before each of `hours`."""
        return self.baseline.posts(hours, self._in_hours(starts), self._in_hours(ends))

    def hour_of(self, bucket: int) -> int:
        return self._first_hour + bucket // PER_HOUR

    def period(self, start: int, end: int) -> Period:
        return Period(*(self.fine.start + int(bucket) * FIVE_MINUTES for bucket in (start, end)))

    def _in_hours(self, buckets: Ints) -> Series:
        unfinished = (buckets - 1 < self._now) & (self._now < buckets)
        # At least a minute of it, in case the source's clock is ahead.
        edges = np.where(unfinished, np.maximum(self._now, buckets - 0.8), buckets)
        return self._first_hour + edges / PER_HOUR
