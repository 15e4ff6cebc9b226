"""Stretches of event time, in whole buckets of the store."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from feelwire.layout import DAY, FIVE_MINUTES, HOUR, WIDTHS

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_SECOND, _LAST_SECOND = -62_135_596_800, 253_402_300_799
_STEPS = (FIVE_MINUTES, 900, 1_800, HOUR, 3 * HOUR, 6 * HOUR, DAY, 7 * DAY, 28 * DAY)


class Bucket(NamedTuple):
    start: int
    width: int

    def split(self) -> list["Bucket"]:
        """The buckets of the next shorter length."""
        width = WIDTHS[WIDTHS.index(self.width) - 1]
        return [Bucket(start, width) for start in range(self.start, self.start + self.width, width)]


class Period(NamedTuple):
    """Seconds since 1970, end exclusive, both multiples of five minutes."""

    start: int
    end: int

    @classmethod
    def covering(cls, start: float, end: float, step: int = FIVE_MINUTES) -> "Period":
        return cls(int(start // step) * step, -int(-end // step) * step)

    @property
    def length(self) -> int:
        return self.end - self.start

    def before(self) -> "Period":
        return Period(self.start - self.length, self.start)

    def overlap(self, other: "Period") -> "Period":
        start = max(self.start, other.start)
        return Period(start, max(start, min(self.end, other.end)))

    @lru_cache(maxsize=1 << 10)  # noqa: B019 (a period is only two numbers to keep)
    def buckets(self) -> tuple[Bucket, ...]:
        """The fewest that cover the period exactly."""
        start, buckets = self.start, []
        while start < self.end:
            width = next(w for w in reversed(WIDTHS) if start % w == 0 and start + w <= self.end)
            buckets.append(Bucket(start, width))
            start += width
        return tuple(buckets)

    def steps(self, most: int, lengths: Sequence[int] = _STEPS) -> list["Period"]:
        """About `most` round steps or fewer. The first and the last may be cut short."""
        step = next((s for s in lengths if self.length <= s * most), None)
        step = step or -(-self.length // (most * DAY)) * DAY
        starts = range(self.start - self.start % step, self.end, step)
        return [self.overlap(Period(start, start + step)) for start in starts]


def moment(seconds: float) -> datetime:
    """The time, or the nearest that a datetime can hold."""
    return _EPOCH + timedelta(seconds=min(max(seconds, _FIRST_SECOND), _LAST_SECOND))
