"""Joins the windows that surge or hold a viral post into incidents."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from feelwire.alerts import Trigger
from feelwire.layout import FIVE_MINUTES, HOUR
from feelwire.periods import Period
from feelwire.spikes.baseline import PAST_HOURS, Series
from feelwire.spikes.surges import suspects
from feelwire.spikes.thresholds import Thresholds
from feelwire.spikes.windows import PER_HOUR, Counts, Windows

QUIET = 1_800
"""Spikes with no more than this many seconds between them are one incident."""

_VIRAL_HOURS = 7 * 24


class Evidence(Protocol):
    """What counts cannot tell. It costs more, so it is asked only about suspect periods."""

    def top_reposts(self, period: Period) -> int:
        """How often the most reposted negative post of the period was reposted in it."""

    def novelty(self, period: Period) -> float:
        """By how many standard deviations the period's complaints differ from the usual ones."""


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
    evidence: Evidence,
    now: float = math.inf,
) -> Iterator[Spike]:
    """The incidents that first show within the period, each as far as the counts go.

    Once it has begun, an incident lasts for as long as its counts are suspect.
    """
    windows = Windows(hourly, fine, now)
    suspected, viral = suspects(windows, thresholds), set(_viral(windows, thresholds, evidence))
    for run in _runs(sorted({*suspected, *viral})):
        for bucket in run:
            time = windows.period(bucket, bucket).start
            if time >= period.end:
                return
            surges = bucket in suspected and suspected[bucket].is_surge(evidence.novelty)
            if surges or bucket in viral:
                if time >= period.start:
                    yield _spike(windows, "surge" if surges else "viral", bucket, run[-1])
                break


def _runs(buckets: list[int]) -> Iterator[list[int]]:
    run: list[int] = []
    for bucket in buckets:
        if run and (bucket - run[-1] - 1) * FIVE_MINUTES > QUIET:
            yield run
            run = []
        run.append(bucket)
    if run:
        yield run


def _viral(windows: Windows, thresholds: Thresholds, evidence: Evidence) -> Iterator[int]:
    in_last_hour = windows.sums(windows.fine.reposts)[-1]
    for column in np.flatnonzero(in_last_hour >= thresholds.reposts):
        hour, end = int(windows.hours[-1, column]), int(windows.ends[column])
        if not (windows.baseline.known[hour] and windows.fine.reposts[end - 1]):
            continue
        least = max(thresholds.reposts, 3 * np.quantile(_past_reposts(windows, hour), 0.95))
        last_hour = windows.period(end - PER_HOUR, end)
        if in_last_hour[column] >= least and evidence.top_reposts(last_hour) >= least:
            yield end - 1


def _spike(windows: Windows, trigger: Trigger, first_shown: int, last_shown: int) -> Spike:
    """Its edges are where the counts rise above twice the usual, and fall back."""
    buckets = np.arange(first_shown + 1 - PER_HOUR, last_shown + 1)
    hour = windows.hour_of(buckets[0])
    while not windows.baseline.known[hour]:
        hour += 1
    share = float(windows.baseline.share[hour])
    if trigger == "surge":
        counts = windows.fine.negative[buckets]
        usual = windows.forecast(np.full(len(buckets), hour), buckets, buckets + 1) * share
    else:
        counts = windows.fine.reposts[buckets]
        usual = np.full(len(buckets), _past_reposts(windows, hour).mean() / PER_HOUR)
    excess = np.concatenate([[0], np.cumsum(counts - 2 * usual - 0.5)])
    rise = int(np.argmin(excess[:PER_HOUR]))
    fall = PER_HOUR + int(np.argmax(excess[PER_HOUR:]))
    period = windows.period(buckets[0] + rise, buckets[0] + fall)
    return Spike(trigger, period, float(usual[rise:fall].sum()), share)


def _past_reposts(windows: Windows, hour: int) -> Series:
    past = slice(max(0, hour - _VIRAL_HOURS), hour)
    return windows.hourly.reposts[past][windows.baseline.known[1:][past]]
