"""`feelwire ingest` and `feelwire rules`."""

from typing import Annotated

from typer import Option

from feelwire_workers.cli.file_flags import Dataset, LiveSource, PostsFile, with_file_flags
from feelwire_workers.cli.options import Config, KafkaServers, MetricsPort, Track, WatchlistFile
from feelwire_workers.files.options import DEFAULT_OPTIONS, FileOptions


@with_file_flags
def ingest(
    track: Track = None,
    watchlist: WatchlistFile = None,
    source: LiveSource = None,
    file: PostsFile = None,
    stay: Annotated[
        bool, Option("--stay", help="Keep serving /metrics after the file's last row.")
    ] = False,
    backfill: Annotated[
        bool, Option("--backfill", help="On X, also fetch each new target's last week.")
    ] = False,
    dataset: Dataset = None,
    kafka: KafkaServers = None,
    metrics_port: MetricsPort = None,
    config: Config = None,
    file_options: FileOptions = DEFAULT_OPTIONS,
) -> None:
    """Send posts to Kafka from Bluesky, X or a file."""
    from feelwire_workers.bus import open_bus
    from feelwire_workers.daemon import INGEST_PORT, require_kafka, run_daemon
    from feelwire_workers.files.opening import InputFile
    from feelwire_workers.files.progress import progress_bar
    from feelwire_workers.settings import load_settings
    from feelwire_workers.stages.ingest import open_ingest
    from feelwire_workers.watch import Watch

    settings = load_settings(
        config,
        track=track or None,
        watchlist=watchlist,
        kafka={"servers": kafka},
        metrics={"port": metrics_port},
        x={"backfill": backfill or None},
    )
    require_kafka(settings)
    watch = Watch(settings.track, settings.watchlist)
    posts = None if file is None else InputFile(file, file_options)
    bus = open_bus(settings)
    stage = open_ingest(settings, bus, watch, source=source, file=posts, dataset=dataset)
    with progress_bar(posts):
        run_daemon(settings, INGEST_PORT, [stage], until_drained=not stay)


def rules(
    track: Track = None,
    watchlist: WatchlistFile = None,
    remove: Annotated[
        bool, Option("--remove", help="Delete feelwire's rules from X, and no others.")
    ] = False,
    config: Config = None,
) -> None:
    """Print the rules for X's stream, without sending them."""
    from feelwire.errors import InvalidInputError
    from feelwire_workers.files.watchlists import read_watchlist
    from feelwire_workers.settings import load_settings
    from feelwire_workers.sources.x.api import Api
    from feelwire_workers.sources.x.rules import stream_rules

    settings = load_settings(config, track=track or None, watchlist=watchlist)
    if remove:
        print(f"Removed {Api(settings.x).sync_rules([]).removed} rules.")
        return
    targets = read_watchlist(settings.watchlist, settings.track).entries.values()
    if not targets:
        raise InvalidInputError("nothing is tracked: give --track NAME or --watchlist FILE")
    print(*stream_rules(targets, settings.x), sep="\n")
