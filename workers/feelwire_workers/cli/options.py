"""Flags that several commands share. Importing this must stay cheap, for `--help`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option


def _point_out_commas(names: list[str] | None) -> list[str] | None:
    """A name may have one, as in "Acme, Inc.", but FEELWIRE_TRACK is split at them."""
    for name in names or ():
        if "," in name:
            print(f"Tracking {name!r} as one name; for several, repeat --track.", file=sys.stderr)
    return names


Config = Annotated[
    Path | None, Option(envvar="FEELWIRE_CONFIG", help="A TOML file of settings.", metavar="FILE")
]
Track = Annotated[
    list[str] | None,
    Option(help="A name to track. Repeat it for more.", metavar="NAME", callback=_point_out_commas),
]
WatchlistFile = Annotated[
    Path | None, Option("--watchlist", help="A TOML file of targets.", metavar="FILE")
]
ModelName = Annotated[
    str | None, Option("--model", help="accurate, fast, or a model folder.", metavar="MODEL")
]
State = Annotated[
    Path | None, Option(help="The state folder; .feelwire by default.", metavar="DIR")
]
KafkaServers = Annotated[
    str | None, Option("--kafka", help="Kafka's bootstrap servers.", metavar="HOST:PORT")
]
RedisUrl = Annotated[str | None, Option("--redis", help="Redis's URL.", metavar="URL")]
MetricsPort = Annotated[
    int | None, Option(help="The port of /metrics, /healthz and /readyz; 0 is any free one.")
]
