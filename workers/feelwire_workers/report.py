"""What is stored, for each target: as JSON Lines, or for people to read."""

import sys
from dataclasses import dataclass
from datetime import datetime

import msgspec
from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from feelwire.periods import Period, moment
from feelwire.records import Emotion, Polarity
from feelwire.view import View
from feelwire.view.results import Incident, Mood
from feelwire_workers.files.writers import printable
from feelwire_workers.settings import Settings
from feelwire_workers.store.base import Store
from feelwire_workers.viewing import open_view

_SAMPLE_SIZE = 2_000
_CAUSES, _CAUSES_SHOWN, _ALERTS_SHOWN = 10, 3, 5
_SHOWN_LENGTH = 280
_SIGNS: dict[Polarity, tuple[str, str]] = {"negative": ("-", "red"), "positive": ("+", "green")}


@dataclass(frozen=True)
class Cause:
    text: str
    polarity: Polarity
    posts: int
    estimated: bool


@dataclass(frozen=True)
class TargetReport:
    target: str
    target_id: str
    positive: int
    neutral: int
    negative: int
    net: float | None
    reposts: int
    emotions: dict[Emotion, int]
    causes: list[Cause]
    alerts: list[Incident]


def print_report(
    settings: Settings,
    store: Store,
    readable: bool = False,
    since: datetime | None = None,
    until: datetime | None = None,
) -> None:
    """A table on a terminal or if `readable`, and otherwise one JSON line a target."""
    view = open_view(store)
    period = view.period(since, until)
    reports = _reports(view, period)
    if not reports:
        place = "Redis" if settings.redis.url else settings.state
        print(f"No post that mentions a target is stored in {place}.", file=sys.stderr)
    elif readable or sys.stdout.isatty():
        _print_readable(reports, period)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(reports))
        sys.stdout.buffer.flush()


def _reports(view: View, period: Period) -> list[TargetReport]:
    moods = view.moods([(target_id, period) for target_id in view.targets])
    return [_report(view, t, period, mood) for t, mood in zip(view.targets, moods, strict=True)]


def _report(view: View, target_id: str, period: Period, mood: Mood) -> TargetReport:
    nothing = Period(period.start, period.start)
    causes = [
        Cause(reason.text, polarity, reason.posts, reason.estimated)
        for polarity in _SIGNS
        for reason in view.reasons(target_id, period, polarity, nothing, _SAMPLE_SIZE)[:_CAUSES]
    ]
    return TargetReport(
        target=view.targets[target_id],
        target_id=target_id,
        positive=mood.positive,
        neutral=mood.neutral,
        negative=mood.negative,
        net=mood.net,
        reposts=mood.reposts,
        emotions=mood.emotions,
        causes=sorted(causes, key=lambda cause: -cause.posts),
        alerts=[view.incident(alert) for alert in view.alerts(target_id, period)],
    )


def _print_readable(reports: list[TargetReport], period: Period) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 100)
    with console.capture() as captured:
        console.print(
            Text(f"\nFrom {_time(moment(period.start))} to {_time(moment(period.end))}\n", "dim")
        )
        console.print(_table(reports))
        incidents = sorted((i for r in reports for i in r.alerts), key=lambda i: i.start)
        for incident in incidents[-_ALERTS_SHOWN:]:
            _print_incident(console, incident)
        if (earlier := len(incidents) - _ALERTS_SHOWN) > 0:
            console.print(f"\nAnd {earlier:,} earlier: see the board, or give --until.")
        if any(cause.estimated for report in reports for cause in report.causes):
            console.print("\n~ marks a count that is estimated from a fair sample.", style="dim")
    text = "\n".join(line.rstrip() for line in captured.get().splitlines())
    # Windows pipes and some locales cannot encode every emoji.
    print(text.encode(console.encoding, "replace").decode(console.encoding), flush=True)


def _table(reports: list[TargetReport]) -> Table:
    counts = (Column(name, justify="right") for name in ("Positive", "Neutral", "Negative", "Net"))
    table = Table(
        Column("Target", overflow="fold", max_width=24),
        *counts,
        Column("Top causes", overflow="fold"),
        box=None,
        padding=(0, 2, 1, 0),
    )
    for report in reports:
        net = report.net or 0
        table.add_row(
            _plain(report.target, "bold"),
            *(f"{count:,}" for count in (report.positive, report.neutral, report.negative)),
            Text("" if report.net is None else f"{net:+.0%}", "red" if net < 0 else "green"),
            _causes(report.causes),
        )
    return table


def _causes(causes: list[Cause]) -> Table:
    grid = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
    for polarity, (sign, colour) in _SIGNS.items():
        for cause in [c for c in causes if c.polarity == polarity][:_CAUSES_SHOWN]:
            count = _count(cause.posts, cause.estimated)
            grid.add_row(Text(sign, colour), _plain(cause.text).append(f" ({count})", "dim"))
    return grid


def _print_incident(console: Console, incident: Incident) -> None:
    title = _plain(f"ALERT {incident.target}, from {_time(incident.start)}", "bold red")
    console.print(title)
    details = Table.grid(Column(style="dim"), Column(overflow="fold"), padding=(0, 2))
    details.add_row("What", incident.headline)
    if incident.emotion != "none":
        details.add_row("Emotion", incident.emotion)
    for index, reason in enumerate(incident.reasons):
        line = _plain(reason.text).append(f" ({_count(reason.posts, reason.estimated)})", "dim")
        details.add_row("" if index else "Why", line)
    for index, post in enumerate(incident.examples):
        details.add_row("" if index else "Posts", _plain(f'"{post.text}"'))
    console.print(Padding(details, (0, 0, 1, 2)))


def _plain(text: str, style: str = "") -> Text:
    """Users' text, which neither rich nor the terminal may take for an instruction."""
    plain = Text(printable(text), style)
    plain.truncate(_SHOWN_LENGTH, overflow="ellipsis")
    return plain


def _count(posts: int, estimated: bool) -> str:
    return f"{'~' if estimated else ''}{posts:,}"


def _time(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"
