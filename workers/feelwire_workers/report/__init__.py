"""What is stored, for each target: as JSON Lines, or for people to read."""

import sys
from datetime import datetime

import msgspec

from feelwire.layout import DAY
from feelwire.periods import Period
from feelwire_workers.report.summaries import summaries
from feelwire_workers.report.table import print_table
from feelwire_workers.settings import Settings
from feelwire_workers.store.base import Store
from feelwire_workers.viewing import open_view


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
    # Nothing lies beyond an edge that was left out, and whole days take the fewest reads.
    days = Period.covering(*period, DAY)
    read = Period(period.start if since else days.start, period.end if until else days.end)
    if not view.targets:
        place = "Redis" if settings.redis.url else settings.state
        print(f"No post that mentions a target is stored in {place}.", file=sys.stderr)
    elif readable or sys.stdout.isatty():
        print_table(view, read, heading=period)
    else:
        sys.stdout.flush()
        for summary in summaries(view, list(view.targets), read):
            sys.stdout.buffer.write(msgspec.json.encode(summary) + b"\n")
        sys.stdout.buffer.flush()
