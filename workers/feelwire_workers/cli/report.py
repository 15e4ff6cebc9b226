"""The `report` command."""

from datetime import datetime
from typing import Annotated

from typer import Option

from feelwire_workers.cli.options import Config, RedisUrl, State
from feelwire_workers.cli.stored import stored_settings

_FORMATS = [
    "%Y-%m-%d",
    "%Y-%m-%dT%H:%M",
    "%Y-%m-%dT%H:%M:%S",
    "%Y-%m-%dT%H:%M:%S%z",
    "%Y-%m-%d %H:%M",
]


def report(
    state: State = None,
    redis: RedisUrl = None,
    since: Annotated[
        datetime | None,
        Option(formats=_FORMATS, metavar="TIME", help="From 2027-01-31 or 2027-01-31T14:00, UTC."),
    ] = None,
    until: Annotated[
        datetime | None, Option(formats=_FORMATS, metavar="TIME", help="Up to this time.")
    ] = None,
    table: Annotated[bool, Option("--table", help="Print the table even when piped.")] = False,
    config: Config = None,
) -> None:
    """Show each target's mood, causes and alerts.

    A table on a terminal, and JSON Lines when piped.
    """
    from feelwire_workers.report import print_report
    from feelwire_workers.store import open_store

    settings = stored_settings(config, state, redis=redis, needs="store")
    print_report(settings, open_store(settings), readable=table, since=since, until=until)
