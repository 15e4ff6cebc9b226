"""Planted bursts and false alerts, on real airline posts spread over simulated weeks.

Traffic has a daily rhythm, quiet weekends, busy days and busy hours. The detector sees what the
model made of each post, and is asked once a simulated minute, as a scorer would ask it.
"""

import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import islice

import msgspec
import numpy as np

from benchmarks.airline_causes import Read, arguments, read_airline
from feelwire import layout
from feelwire.alerts import Alert
from feelwire.detection import new_alerts
from feelwire.layout import DAY, HOUR
from feelwire.periods import Period
from feelwire.records import POLARITIES
from feelwire.spikes import THRESHOLDS, Thresholds
from feelwire.vectors import Ints
from feelwire.view import View

POSTS_A_DAY = (100, 500, 2_500, 5_000, 20_000)
DAYS = 30
BURST, DEADLINE, LEAST_EXTRA = 1_800, 900, 60
CROWDS = (3, 10)
"""All posts multiply by these, at the usual negative share. That should raise no alert."""


class Timeline:
    """Answers as a shard would that had recorded these posts up to `now`."""

    def __init__(self, posts: Sequence[Read], times: Ints, chosen: Ints) -> None:
        self.posts, self.times, self.chosen, self.now = posts, times, chosen, DAYS * DAY
        polarity = np.array([POLARITIES.index(post.opinion.polarity) for post in posts])[chosen]
        self._by_polarity = {}
        for index, name in enumerate(POLARITIES):
            order = np.argsort(times[polarity == index], kind="stable")
            self._by_polarity[name] = (
                times[polarity == index][order],
                chosen[polarity == index][order],
            )

    def values(self, names: Sequence[str]) -> list[bytes | None]:
        return [None] * len(names)

    def totals(self, groups: Sequence[Sequence[str]]) -> list[dict[str, int]]:
        names = [name for group in groups for name in group]
        sizes = [np.diff(self._within(names, name))[:, 0].tolist() for name in POLARITIES]
        counters = (dict(zip(POLARITIES, row, strict=True)) for row in zip(*sizes, strict=True))
        return [layout.sum_counters(islice(counters, len(group))) for group in groups]

    def rankings(self, names: Sequence[str], limit: int) -> list[list[tuple[bytes, int]]]:
        return [self._ranking(name)[:limit] for name in names]

    def alerts(self, period: Period, thresholds: Thresholds) -> list[Alert]:
        return new_alerts(View([self], self), "airline", period, thresholds, self.now)

    def first_alert(self, start: int, end: int, thresholds: Thresholds) -> Alert | None:
        for self.now in range(start + 60, end + 1, 60):
            if found := self.alerts(Period.covering(start, self.now), thresholds):
                return found[0]
        return None

    def _within(self, names: Sequence[str], polarity: str) -> Ints:
        widths, starts = np.array([name.split(":")[1:3] for name in names], int).reshape(-1, 2).T
        edges = np.minimum(np.stack([starts, starts + widths], axis=1), self.now)
        return np.searchsorted(self._by_polarity[polarity][0], edges)

    def _ranking(self, name: str) -> list[tuple[bytes, int]]:
        if name.startswith("days:"):
            return [(b"", -day * DAY) for day in range(DAYS)]
        if not name.startswith("sample:"):
            return []
        times, chosen = self._by_polarity["negative"]
        members = []
        for place in range(*self._within([name], "negative")[0]):
            opinion, key = self.posts[chosen[place]].opinion, f"{chosen[place]}:{place}"
            cause = opinion.cause and opinion.cause.text
            glance = layout.Glance(key, int(times[place]), opinion.emotion, cause)
            members.append((msgspec.json.encode(glance), zlib.crc32(key.encode())))
        return sorted(members, key=lambda member: member[1])


def traffic(posts_a_day: int, random: np.random.Generator) -> np.typing.NDArray[np.float64]:
    """Posts expected in each minute. Days vary by 30% and hours by 10%; one day in ten doubles."""
    hours = np.arange(DAYS * 24 * 60) / 60
    rhythm = 1 + 0.75 * np.sin((hours - 9) * np.pi / 12) + 0.15 * np.sin(hours * np.pi / 6)
    days = random.lognormal(0, 0.3, DAYS) * np.where(random.random(DAYS) < 0.1, 2, 1)
    days *= np.where(np.arange(DAYS) % 7 >= 5, 0.7, 1)
    busy = np.repeat(days, 24) * random.lognormal(0, 0.1, DAYS * 24)
    rates: np.typing.NDArray[np.float64] = rhythm * np.interp(hours, np.arange(DAYS * 24), busy)
    return rates * posts_a_day / (24 * 60)


def false_alerts(timeline: Timeline, thresholds: Thresholds) -> int:
    """A looser test on whole buckets finds the places that are worth replaying by the minute."""
    surprise, ratio, posts, reposts = thresholds
    loose = Thresholds(surprise - 1, ratio - 0.2, posts - 2, reposts)
    suspects = timeline.alerts(Period(0, DAYS * DAY), loose)
    spans = [(int(s.start.timestamp()), int(s.end.timestamp())) for s in suspects]
    return sum(bool(timeline.first_alert(a, b + 600, thresholds)) for a, b in spans)


def month(
    posts: list[Read], posts_a_day: int, bursts: int, thresholds: Thresholds, seed: list[int]
) -> Counter[str]:
    random = np.random.default_rng(seed)
    labels = np.array([post.label for post in posts])
    reasons = np.array([post.reason or "" for post in posts])
    # One airline's mix of labels, but every airline's words: planted posts must not be strangers.
    airlines = np.array([(post.opinion.target or "").lower() for post in posts])
    own = labels[airlines == random.choice(np.unique(airlines))]
    odds = sum((labels == x) * np.mean(own == x) / np.sum(labels == x) for x in POLARITIES)

    rates = traffic(posts_a_day, random)
    minutes = np.repeat(np.arange(len(rates)), random.poisson(rates))
    times = minutes * 60 + random.integers(60, size=len(minutes))
    chosen = random.choice(len(posts), len(times), p=odds)

    def alert_on(planted: Ints, start: int, within: int) -> Alert | None:
        near = (times > start - 11 * DAY) & (times < start + within)
        timeline = Timeline(
            posts,
            np.concatenate(
                [times[near], start + np.sort(random.integers(BURST, size=len(planted)))]
            ),
            np.concatenate([chosen[near], planted]),
        )
        return timeline.first_alert(start, start + within, thresholds)

    tally = Counter(months=1, false=false_alerts(Timeline(posts, times, chosen), thresholds))
    for number in range(bursts):
        start = int(random.integers(2 * HOUR, (DAYS - 1) * DAY))
        usual = rates[start // 60 :][: BURST // 60].sum()
        reason = random.choice(np.unique(reasons[reasons != ""]))
        # Each is used before any comes again: a repeated phrase would give the burst away.
        complaints = random.permutation(np.flatnonzero(reasons == reason))
        extra = max(LEAST_EXTRA, round(2 * usual * np.mean(own == "negative")))
        tally["bursts"] += 1
        if alert := alert_on(np.resize(complaints, extra), start, DEADLINE):
            # A reason counts as the planted one if the post that names it has that label.
            named = [posts[int(r.keys[0].partition(":")[0])].reason for r in alert.reasons]
            tally.update(caught=1, named=int(reason in named))
        if number < len(CROWDS):
            extra = max(LEAST_EXTRA, round((CROWDS[number] - 1) * usual))
            crowd = random.choice(len(posts), extra, p=odds)
            tally.update(crowds=1, plain=bool(alert_on(crowd, start, BURST)))
            np.place(crowd, labels[crowd] == "negative", complaints)
            tally["topical"] += bool(alert_on(crowd, start, BURST))
    return tally


def measure(posts: list[Read], months: int, bursts: int, thresholds: Thresholds, seed: int) -> None:
    print("posts a day  bursts  caught  reason named  false a month  crowds  alert  on one reason")
    total: Counter[str] = Counter()
    for rate in POSTS_A_DAY:
        runs = (month(posts, rate, bursts, thresholds, [seed, rate, n]) for n in range(months))
        tally = sum(runs, Counter())
        total += tally
        _print_row(f"{rate:,}", tally)
    _print_row("all", total)


def with_gold_polarity(posts: list[Read]) -> list[Read]:
    """Tells the detector's own misses from the model's."""
    return [p._replace(opinion=msgspec.structs.replace(p.opinion, polarity=p.label)) for p in posts]


def _print_row(name: str, t: Counter[str]) -> None:
    bursts, crowds = max(t["bursts"], 1), max(t["crowds"], 1)
    print(
        f"{name:>11}{t['bursts']:8}{t['caught'] / bursts:8.1%}{t['named'] / bursts:14.1%}"
        f"{t['false'] / t['months']:15.2f}"
        f"{t['crowds']:8}{t['plain'] / crowds:7.0%}{t['topical'] / crowds:15.0%}",
        flush=True,
    )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--months", type=int, default=20, help="for each rate of posts")
    parser.add_argument("--bursts", type=int, default=10, help="in each month")
    parser.add_argument("--sensitivity", choices=list(THRESHOLDS), default="normal")
    parser.add_argument("--gold", action="store_true", help="take polarity from the labels")
    given = parser.parse_args()
    read = read_airline(given.data, given.split, given.model)
    if given.gold:
        read = with_gold_polarity(read)
    seed = int(given.split == "test")
    measure(read, given.months, given.bursts, THRESHOLDS[given.sensitivity], seed)
