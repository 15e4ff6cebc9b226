"""Finds spikes of negative posts in counts by event time. docs/alerts.md explains the test."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from feelwire.alerts import Trigger
from feelwire.baseline import PAST_HOURS, Baseline, Series, is_gap, sum_before
from feelwire.layout import FIVE_MINUTES, HOUR
from feelwire.periods import Period
from feelwire.vectors import Ints
from feelwire.watchlist import Sensitivity

QUIET = 1_800
"""Spikes with no more than this many seconds between them are one incident."""

_WINDOWS = np.array([2, 3, 4, 6, 12])  # in buckets of five minutes
_PER_HOUR = HOUR // FIVE_MINUTES
_VIRAL_HOURS = 7 * 24
_SPILL = 0.25  # other posts that come with each of an incident's negative ones, such as news
_LEAST_CORRECTION = 0.75  # a quiet hour may have been a short gap
_DRIFT = 0.015  # the wobble of traffic from one hour to the next, however exactly that is known
# When the other posts are this surprising too, the share must be at least that surprising.
_ALL_UP, _SHARE_UP = 2.7, 1.3


class Thresholds(NamedTuple):
    surprise: float  # in standard deviations
    ratio: float  # to the usual number
    posts: int  # beyond the usual number
    reposts: int  # of one post, within an hour


THRESHOLDS: dict[Sensitivity, Thresholds] = {
    "low": Thresholds(5.5, 2.5, 25, 500),
    "normal": Thresholds(4.3, 1.8, 12, 100),
    "high": Thresholds(3.3, 1.5, 6, 25),
}


class Counts(NamedTuple):
    """Consecutive buckets from `start`. `reposts` are those of negative posts."""

    start: int
    negative: Series
    other: Series
    reposts: Series


class Spike(NamedTuple):
    trigger: Trigger
    period: Period
    usual: float  # negative posts for a surge, reposts for a viral post
    usual_share: float


def counts_needed(period: Period) -> tuple[Period, Period]:
    """What `find_spikes` must be given for the period: in hours, and in five minutes."""
    fine = Period.covering(period.start - QUIET - 2 * HOUR, period.end, HOUR)
    return Period(fine.start - PAST_HOURS * HOUR, fine.end), fine


def find_spikes(
    hourly: Counts,
    fine: Counts,
    period: Period,
    thresholds: Thresholds,
    top_reposts: Callable[[Period], int],
    now: float = math.inf,
) -> list[Spike]:
    """The incidents that first show within the period, each as far as the counts go.

    `top_reposts` says how often the most reposted negative post of a period was reposted in it.
    Less is expected of the bucket that holds `now`.
    """
    test = _Test(hourly, fine, thresholds, now)
    surging = test.surging()
    firing = sorted({*surging, *test.viral(top_reposts)})
    return [
        test.spike("surge" if run[0] in surging else "viral", run)
        for run in _runs(firing)
        if period.start <= fine.start + run[0] * FIVE_MINUTES < period.end
    ]


def _runs(buckets: list[int]) -> Iterator[list[int]]:
    run: list[int] = []
    for bucket in buckets:
        if run and (bucket - run[-1] - 1) * FIVE_MINUTES > QUIET:
            yield run
            run = []
        run.append(bucket)
    if run:
        yield run


class _Test:
    """Tries windows of several lengths that end with each bucket of `fine`."""

    def __init__(self, hourly: Counts, fine: Counts, thresholds: Thresholds, now: float) -> None:
        self._hourly, self._fine, self._thresholds = hourly, fine, thresholds
        self._baseline = Baseline(hourly.negative, hourly.other)
        self._now = (now - fine.start) / FIVE_MINUTES
        self._first_hour = (fine.start - hourly.start) // HOUR
        self._ends = np.arange(2 * _PER_HOUR, len(fine.negative)) + 1
        self._starts = self._ends - _WINDOWS[:, None]
        self._hours = self._first_hour + self._starts // _PER_HOUR

    def surging(self) -> set[int]:
        least, hours = self._thresholds, self._hours
        negative, other = self._sums(self._fine.negative), self._sums(self._fine.other)
        share, odds_wobble = self._baseline.share[hours], self._baseline.odds_wobble[hours]
        forecast, posts, wobble = self._traffic()

        # Volume. How busy the window is has a gamma prior, which its other posts update.
        prior, usual_other = 1 / wobble, posts * (1 - share)
        spilled = _SPILL * np.maximum(negative - posts * share, 0)
        ordinary = np.maximum(other - spilled, np.minimum(other, usual_other))
        expected = posts * share * (prior + ordinary) / (prior + usual_other)
        by_volume = _surprise(negative, expected, 1 / (prior + other) + odds_wobble)
        # Share, whatever the traffic.
        in_step = (other + 0.5) * share / (1 - share)
        by_share = _surprise(negative, in_step, 1 / (other + 0.5) + odds_wobble)

        def stands_out(usual: Series) -> NDArray[np.bool_]:
            return negative >= np.maximum(usual * least.ratio, usual + least.posts)

        sudden = stands_out(expected) & (by_volume >= least.surprise)
        # Volume alone misleads when all posts are up, and says nothing after a gap in collection.
        sudden &= (_surprise(other, usual_other, wobble) < _ALL_UP) | (by_share >= _SHARE_UP)
        after_gap = is_gap(self._hour_before(), self._baseline.typical[hours])
        after_gap |= self._baseline.after_gap[hours]
        sudden &= ~after_gap | (by_share >= least.surprise)
        # A slow rise drags the last hour's level along with it, but not the week's share.
        slow = stands_out(np.maximum(in_step, forecast * share)) & (by_share >= least.surprise + 1)
        fires = self._baseline.known[hours] & (sudden | slow)
        return set((self._ends[fires.any(axis=0)] - 1).tolist())

    def viral(self, top_reposts: Callable[[Period], int]) -> Iterator[int]:
        in_last_hour = self._sums(self._fine.reposts)[-1]
        for index in np.flatnonzero(in_last_hour >= self._thresholds.reposts):
            hour, end = int(self._hours[-1, index]), int(self._ends[index])
            if not (self._baseline.known[hour] and self._fine.reposts[end - 1]):
                continue
            least = max(self._thresholds.reposts, 3 * np.quantile(self._past_reposts(hour), 0.95))
            if in_last_hour[index] >= least <= top_reposts(self._period(end - _PER_HOUR, end)):
                yield end - 1

    def spike(self, trigger: Trigger, run: list[int]) -> Spike:
        """Its edges are where the counts rise above twice the usual, and fall back."""
        first, end = run[0] + 1 - _PER_HOUR, run[-1] + 1
        hour = self._first_hour + first // _PER_HOUR
        while not self._baseline.known[hour]:
            hour += 1
        share = float(self._baseline.share[hour])
        edges = self._in_hours(np.arange(first, end + 1))
        if trigger == "surge":
            counts = self._fine.negative[first:end]
            usual = self._baseline.posts(np.full(len(counts), hour), edges[:-1], edges[1:]) * share
        else:
            counts = self._fine.reposts[first:end]
            usual = np.full(len(counts), self._past_reposts(hour).mean() / _PER_HOUR)
        excess = np.concatenate([[0], np.cumsum(counts - 2 * usual - 0.5)])
        rise = int(np.argmin(excess[:_PER_HOUR]))
        fall = _PER_HOUR + int(np.argmax(excess[_PER_HOUR:]))
        period = self._period(first + rise, first + fall)
        return Spike(trigger, period, float(usual[rise:fall].sum()), share)

    def _traffic(self) -> tuple[Series, Series, Series]:
        """Each window's posts: as forecast, as corrected by the hour before, and its wobble."""
        starts, hours, earlier = self._starts, self._hours, self._starts - _PER_HOUR
        forecast = self._baseline.posts(hours, self._in_hours(starts), self._in_hours(self._ends))
        expected = self._baseline.posts(hours, self._in_hours(earlier), self._in_hours(starts))
        prior = 1 / self._baseline.traffic_wobble[hours]
        seen = prior + self._hour_before()
        correction = np.maximum(seen / (prior + expected), _LEAST_CORRECTION)
        return forecast, forecast * correction, 1 / seen + 0.5 / prior + _DRIFT

    def _hour_before(self) -> Series:
        posts: Series = sum_before(self._fine.negative + self._fine.other, _PER_HOUR)[self._starts]
        return posts

    def _past_reposts(self, hour: int) -> Series:
        past = slice(max(0, hour - _VIRAL_HOURS), hour)
        return self._hourly.reposts[past][self._baseline.known[1:][past]]

    def _sums(self, counts: Series) -> Series:
        totals = np.concatenate([[0], np.cumsum(counts)])
        sums: Series = totals[self._ends] - totals[self._starts]
        return sums

    def _in_hours(self, buckets: Ints) -> Series:
        unfinished = (buckets - 1 < self._now) & (self._now < buckets)
        # At least a minute of it, in case the source's clock is ahead.
        edges = np.where(unfinished, np.maximum(self._now, buckets - 0.8), buckets)
        return self._first_hour + edges / _PER_HOUR

    def _period(self, first: int, end: int) -> Period:
        return Period(*(self._fine.start + bucket * FIVE_MINUTES for bucket in (first, end)))


def _surprise(count: Series, mean: Series, wobble: Series) -> Series:
    """How many standard deviations a count is above a negative binomial's mean, by its deviance."""
    count, shape = np.maximum(count, mean), 1 / wobble
    spread = (count + shape) * np.log((count + shape) / (mean + shape))
    surprise: Series = np.sqrt(2 * np.maximum(count * np.log(count / mean) - spread, 0))
    return surprise
