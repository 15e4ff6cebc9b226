"""What each sensitivity asks of a spike."""

from typing import NamedTuple

from feelwire.watchlist import Sensitivity


class Thresholds(NamedTuple):
    surprise: float  # in standard deviations
    ratio: float  # to the usual number
    posts: int  # beyond the usual number
    reposts: int  # of one post, within an hour


THRESHOLDS: dict[Sensitivity, Thresholds] = {
    "low": Thresholds(5.2, 2.5, 25, 500),
    "normal": Thresholds(4.0, 1.8, 12, 100),
    "high": Thresholds(3.2, 1.5, 6, 25),
}
