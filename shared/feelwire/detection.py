"""Looks for a target's incidents in the store, and says what each is about."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from feelwire.alerts import Alert, RisingReason, incident_id
from feelwire.layout import DAY, FIVE_MINUTES, HOUR, reach_field
from feelwire.periods import Period, moment
from feelwire.reasons import novelty, shipped_space
from feelwire.records import Emotion
from feelwire.spikes import QUIET, Counts, Spike, Thresholds, counts_needed, find_spikes
from feelwire.vectors import Floats
from feelwire.view import REASON_SAMPLE, View
from feelwire.view.results import Mood

_REPOSTS = reach_field("negative")
_REASONS = 3
_KEYS_PER_REASON = 10
_EXAMPLES = 9  # some to spare, for those that are deleted later
_WINDOW_SAMPLE = 200
_FOLLOWED_FOR = 6 * HOUR


class Tally(NamedTuple):
    """As much of a period's counts as detection uses."""

    negative: int = 0
    other: int = 0
    reposts: int = 0  # of negative posts


def tallies(view: View, asked: Sequence[tuple[str, Period]]) -> list[Tally]:
    return [
        Tally(counts["negative"], counts["neutral"] + counts["positive"], counts[_REPOSTS])
        for counts in view.counts(asked)
    ]


def may_spike(thresholds: Thresholds, *parts: Tally) -> bool:
    """Whether these stretches of time together hold enough for a spike."""
    negative, _, reposts = map(sum, zip(*parts, strict=True))
    return negative >= thresholds.posts or reposts >= thresholds.reposts


def new_alerts(
    view: View,
    target_id: str,
    period: Period,
    thresholds: Thresholds,
    now: float = math.inf,
    lateness: int = 0,
) -> list[Alert]:
    """For the incidents that first show in the period, and have no alert yet.

    One is live if it ended no more than `lateness` seconds before `now`.
    """
    hours, minutes = counts_needed(Period(period.start, period.end + _FOLLOWED_FOR))
    hourly = _counts(view, target_id, hours, HOUR)
    fine = _counts(view, target_id, minutes, FIVE_MINUTES, hourly)
    evidence = _StoredEvidence(view, target_id)
    return [
        _alert(view, target_id, spike, spike.period.end >= now - lateness)
        for spike in find_spikes(hourly, fine, period, thresholds, evidence, now)
        if not view.alerts(target_id, Period(spike.period.start - QUIET, spike.period.end + QUIET))
    ]


class _StoredEvidence:
    def __init__(self, view: View, target_id: str) -> None:
        self._view, self._target_id = view, target_id
        self._causes = cache(self._read_causes)

    def top_reposts(self, period: Period) -> int:
        reposted = self._view.reposted(self._target_id, period, "negative")
        return max((count for _, count in reposted), default=0)

    def novelty(self, period: Period) -> float:
        hour = period.start - period.start % HOUR
        usual = self._causes(Period(hour - DAY, hour), REASON_SAMPLE)
        return novelty(self._causes(period, _WINDOW_SAMPLE), usual)

    def _read_causes(self, period: Period, size: int) -> Floats:
        (sample,) = self._view.samples([(self._target_id, period, "negative")], size)
        causes = [glance.cause for glance, _ in sample if glance.cause]
        return shipped_space().embed(causes, self._view.name(self._target_id))


def _counts(
    view: View, target_id: str, period: Period, width: int, hourly: Counts | None = None
) -> Counts:
    starts = np.arange(period.start, period.end, width)
    read = np.arange(len(starts))
    if hourly:  # an empty hour has no five minutes worth reading
        filled = hourly.negative + hourly.other + hourly.reposts > 0
        read = read[filled[(starts - hourly.start) // HOUR]]
    table = np.zeros((3, len(starts)))
    asked = [(target_id, Period(start, start + width)) for start in starts[read].tolist()]
    table[:, read] = np.array(tallies(view, asked)).reshape(-1, 3).T
    return Counts(period.start, *table)


def _alert(view: View, target_id: str, spike: Spike, live: bool) -> Alert:
    period = spike.period
    (mood,) = view.moods([(target_id, period)])
    if spike.trigger == "viral":
        reposted = view.reposted(target_id, period, "negative")[:_EXAMPLES]
        glances, size = [glance for glance, _ in reposted], sum(n for _, n in reposted[:1])
        reasons = [RisingReason(1, 0, False, (g.key,)) for g in glances[:1] if g.cause]
        felt = [glance.emotion for glance in glances[:1]]
    else:
        (sample,) = view.samples([(target_id, period, "negative")])
        glances = [glance for glance, _ in sample]
        size, reasons = mood.negative, _rising(view, target_id, period)
        felt = [glance.emotion for glance in glances]
    # The most typical post of each reason, then the next most typical.
    typical = [
        key for rank in range(3) for reason in reasons for key in reason.keys[rank : rank + 1]
    ]
    return Alert(
        id=incident_id(target_id, period.start),
        target=view.name(target_id),
        target_id=target_id,
        trigger=spike.trigger,
        start=moment(period.start),
        end=moment(period.end),
        size=size,
        usual=round(spike.usual, 1),
        negative_share=_negative_share(mood),
        usual_negative_share=round(spike.usual_share, 3),
        emotion=_main(felt),
        reasons=tuple(reasons),
        examples=tuple(dict.fromkeys([*typical, *(g.key for g in glances)]))[:_EXAMPLES],
        live=live,
    )


def _rising(view: View, target_id: str, period: Period) -> list[RisingReason]:
    """Against the day before: the half hour before a spike holds too few posts to go by."""
    stored_from = next(iter(view.days(target_id)), period.start)
    before = Period(max(stored_from, period.start - DAY), period.start)
    reasons = sorted(view.reasons(target_id, period, "negative", before), key=lambda r: -r.rise)
    return [
        RisingReason(r.posts, r.before, r.estimated, tuple(r.keys[:_KEYS_PER_REASON]))
        for rank, r in enumerate(reasons[:_REASONS])
        if r.rise > (1 if rank else 0)
    ]


def _negative_share(mood: Mood) -> float:
    return round(mood.negative / max(mood.posts, 1), 3)


def _main(emotions: list[Emotion]) -> Emotion:
    felt = Counter(emotion for emotion in emotions if emotion != "none")
    return felt.most_common(1)[0][0] if felt else "none"
