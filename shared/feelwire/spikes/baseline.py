"""What is usual for a target: its daily rhythm, how busy it is today, and how much both vary."""

import numpy as np
from numpy.typing import NDArray

Series = NDArray[np.float64]

PAST_HOURS = 10 * 24
"""How many earlier hours a baseline draws on."""

_WEEK_DAYS = 7
_LEVEL_HOURS = 3
_WOBBLE_HOURS = 72
# Squared relative spreads: the least that is assumed, and that of a target with no rhythm yet.
_LEAST_TRAFFIC_WOBBLE, _COLD_TRAFFIC_WOBBLE, _LEAST_SHARE_WOBBLE = 0.005, 0.25, 0.001


class Baseline:
    """From hourly counts, a forecast for each hour that uses only the hours before it.

    A wobble is a squared relative error, beyond what counting noise explains.
    """

    def __init__(self, negative: Series, other: Series) -> None:
        posts = negative + other
        seen = (np.cumsum(posts) > 0).astype(np.float64)
        self.known = sum_before(seen, 1) > 0
        rhythm, days = _rhythm(posts, seen)
        self._rhythm = rhythm
        rhythm, days = rhythm[: len(posts)], days[: len(posts)]

        recent = sum_before(posts, _LEVEL_HOURS) + 0.5
        usual = sum_before(rhythm, _LEVEL_HOURS)
        self._rhythmic = sum_before(np.minimum(days, 1), _LEVEL_HOURS) == _LEVEL_HOURS
        hours_seen = sum_before(seen, _LEVEL_HOURS)
        self._level = recent / np.maximum(np.where(self._rhythmic, usual, hours_seen), 0.1)

        week = _WEEK_DAYS * 24
        mean = sum_before(posts, week) / np.maximum(sum_before(seen, week), 1)
        self.typical = np.where(days > 0, rhythm, mean)
        """Posts in the hour on an ordinary day, however busy today is."""

        forecast = self._level * rhythm
        halved = posts < np.minimum(forecast, self.typical) / 2 - 10  # part of the hour was lost
        gaps = is_gap(posts, self.typical) | halved
        self.after_gap = sum_before(gaps.astype(np.float64), _LEVEL_HOURS) > 0
        noise = 1 / recent + 1 / (rhythm * np.maximum(days, 1))
        wobble = _wobble(posts, forecast, forecast + forecast**2 * noise, self._rhythmic)
        self.traffic_wobble = np.where(
            sum_before(self._rhythmic.astype(np.float64), _WOBBLE_HOURS) >= 6,
            noise + np.maximum(wobble, _LEAST_TRAFFIC_WOBBLE),
            1 / recent + _COLD_TRAFFIC_WOBBLE,
        )

        past_negative = sum_before(negative, week) + 0.5
        past_other = sum_before(other, week) + 0.5
        self.share = past_negative / (past_negative + past_other)
        expected = posts * self.share
        wobble = _wobble(negative, expected, expected * (1 - self.share), self.known)
        # Of the odds, which move more than the share does.
        wobble = np.maximum(wobble / (1 - self.share) ** 2, _LEAST_SHARE_WOBBLE)
        self.odds_wobble = 1 / past_negative + 1 / past_other + np.minimum(wobble, 1)

    def posts(self, hour: NDArray[np.intp], start: Series, end: Series) -> Series:
        """The posts expected from `start` to `end`, in hours, as forecast before `hour`."""
        centres = np.arange(len(self._rhythm)) + 0.5
        rhythm = np.interp((start + end) / 2, centres, self._rhythm)
        rate: Series = self._level[hour] * np.where(self._rhythmic[hour], rhythm, 1)
        posts: Series = rate * (end - start)
        return posts


def is_gap(posts: Series, typical: Series) -> NDArray[np.bool_]:
    """Whether an hour has so few posts that collection had probably stopped."""
    return posts < 0.3 * typical - 2


def sum_before(values: Series, length: int) -> Series:
    """For each place, the sum of the `length` values before it."""
    sums: Series = np.concatenate([np.zeros(length + 1), np.cumsum(values)])
    return sums[length:-1] - sums[: len(values)]


def _rhythm(posts: Series, seen: Series) -> tuple[Series, Series]:
    """The usual posts at each hour's time of day, two hours ahead too, and from how many days."""

    def on_earlier_days(values: Series) -> Series:
        padded = np.concatenate([np.zeros(_WEEK_DAYS * 24), values])
        return np.array([padded[day * 24 :][: len(values) + 2] for day in range(_WEEK_DAYS)])

    earlier = on_earlier_days(posts)
    counted = on_earlier_days(seen) * ~is_gap(earlier, np.sort(earlier, axis=0)[-2])
    earlier, days = earlier * counted, counted.sum(axis=0)
    # The busiest day may have been an incident, which must not hide the next one.
    trimmed = days >= 3
    total, days = earlier.sum(axis=0) - trimmed * earlier.max(axis=0), days - trimmed
    return (total + 0.5) / np.maximum(days, 1), days


def _wobble(actual: Series, expected: Series, noise: Series, counted: NDArray[np.bool_]) -> Series:
    # Errors are capped so that an incident does not pass for ordinary variation.
    errors = np.minimum((actual - expected) ** 2, 9 * noise + (expected / 2) ** 2)
    excess = sum_before((errors - noise) * counted, _WOBBLE_HOURS)
    return excess / np.maximum(sum_before(expected**2 * counted, _WOBBLE_HOURS), 1)
