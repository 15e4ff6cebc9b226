"""Weighs a rise in negative posts: more posts, a larger negative share, and other reasons."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from feelwire.periods import Period
from feelwire.spikes.baseline import Series
from feelwire.spikes.thresholds import Thresholds
from feelwire.spikes.windows import Windows

# All in standard deviations.
_LEAST_RISE = 2.5  # of the negative posts alone
_LEAST_NOVELTY, _MOST_NOVELTY = -2.0, 8.0  # that is believed
_SHARE_ALONE = 1.3  # on top of the threshold
_OTHERS_SPILL = 3.5  # how far an incident may lift the other posts without showing in the share
_CHANGE, _CHANGE_PER_DOUBLING = 1.7, 0.7
_CHANGE_PER_OTHERS_RISE = 0.2
_SMALL_SURGE = 20  # extra negative posts


class Suspect(NamedTuple):
    """A window with too many negative posts, which is a surge if its reasons are novel enough."""

    window: Period
    novelty_needed: float

    def is_surge(self, novelty: Callable[[Period], float]) -> bool:
        return self.novelty_needed <= _LEAST_NOVELTY or novelty(self.window) >= self.novelty_needed


def suspects(windows: Windows, least: Thresholds) -> dict[int, Suspect]:
    """For each bucket that ends a suspect window, the most suspect one."""
    needed = _novelty_needed(windows, least)
    found = {}
    for column in np.flatnonzero(needed.min(axis=0) <= _MOST_NOVELTY):
        row, end = needed[:, column].argmin(), int(windows.ends[column])
        window = windows.period(windows.starts[row, column], end)
        found[end - 1] = Suspect(window, float(needed[row, column]))
    return found


def _novelty_needed(windows: Windows, least: Thresholds) -> Series:
    baseline, hours = windows.baseline, windows.hours
    negative, other = windows.sums(windows.fine.negative), windows.sums(windows.fine.other)
    share, odds_wobble = baseline.share[hours], baseline.odds_wobble[hours]
    forecast, posts, wobble = windows.traffic()
    usual, in_step = posts * share, (other + 0.5) * share / (1 - share)

    def stands_out(against: Series) -> NDArray[np.bool_]:
        return negative >= np.maximum(against * least.ratio, against + least.posts)

    by_volume = _surprise(negative + other, posts, wobble)
    by_share = _surprise(negative, in_step, 1 / (other + 0.5) + odds_wobble)
    rise = _surprise(negative, usual, wobble + odds_wobble * (1 - share) ** 2)
    others_rise = _surprise(other, posts - usual, wobble)
    risen = stands_out(usual) & (rise >= _LEAST_RISE)
    # A crowd lifts the other posts too. Only the busiest window may say that this is none, or
    # one of them would by chance.
    no_crowd = by_share >= np.minimum((others_rise - _OTHERS_SPILL) / 2, least.surprise)
    risen &= np.take_along_axis(no_crowd, by_volume.argmax(axis=0, keepdims=True), axis=0)
    # Volume says nothing after a gap in collection.
    risen &= ~windows.after_gap() | (by_share >= least.surprise)

    # Two independent surprises add up to their sum over the root of two: the share's and the
    # reasons' make the change in what is said, and that and the volume's must pass the threshold.
    # Volume cannot do it alone, and the larger an incident, the more plainly it shows a change.
    doublings = np.log2(np.maximum(negative - usual, 1) / _SMALL_SURGE)
    least_change = _CHANGE + _CHANGE_PER_DOUBLING * doublings
    # A crowd's volume passes in every window, which gives chance many tries at the change.
    least_change += _CHANGE_PER_OTHERS_RISE * np.maximum(others_rise, 0)
    change = np.maximum(
        math.sqrt(2) * least.surprise - by_volume, np.minimum(least_change, least.surprise)
    )
    needed = np.where(risen, math.sqrt(2) * change - by_share, np.inf)

    # A slow rise drags the last hour's level along with it, but not the week's share.
    slow = stands_out(np.maximum(in_step, forecast * share))
    needed[slow & (by_share >= least.surprise + _SHARE_ALONE)] = -np.inf
    return np.where(baseline.known[hours], needed, np.inf)


def _surprise(count: Series, mean: Series, wobble: Series) -> Series:
    """How many standard deviations a count is above a negative binomial's mean, by its deviance."""
    shape = 1 / wobble
    spread = (count + shape) * np.log((count + shape) / (mean + shape))
    deviance = 2 * (count * np.log(np.maximum(count, 1) / mean) - spread)
    surprise: Series = np.sign(count - mean) * np.sqrt(np.maximum(deviance, 0))
    return surprise
