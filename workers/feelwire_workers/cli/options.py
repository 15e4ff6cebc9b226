"""Flags that several commands share. Importing this must stay cheap, for `--help`."""

from pathlib import Path
from typing import Annotated

from typer import Option

Config = Annotated[
    Path | None, Option(envvar="FEELWIRE_CONFIG", help="A TOML file of settings.", metavar="FILE")
]
Track = Annotated[
    list[str] | None, Option(help="A name to track. Repeat it for more.", metavar="NAME")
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
