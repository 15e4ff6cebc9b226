"""`feelwire up`."""

import sys
from contextlib import ExitStack
from typing import Annotated

from typer import Option

from feelwire_workers.cli.file_flags import Dataset, LiveSource, PostsFile, with_file_flags
from feelwire_workers.cli.options import Config, MetricsPort, ModelName, State, Track, WatchlistFile
from feelwire_workers.files.options import DEFAULT_OPTIONS, FileOptions


@with_file_flags
def up(
    track: Track = None,
    watchlist: WatchlistFile = None,
    source: LiveSource = None,
    file: PostsFile = None,
    once: Annotated[
        bool, Option("--once", help="Exit when every worker has drained the file.")
    ] = False,
    state: State = None,
    model: ModelName = None,
    dataset: Dataset = None,
    metrics_port: MetricsPort = None,
    config: Config = None,
    file_options: FileOptions = DEFAULT_OPTIONS,
) -> None:
    """Run everything in one process.

    It reads a live source or a file, and resumes from its state folder.
    """
    from feelwire.errors import InvalidInputError
    from feelwire_workers.assembly import Assembly
    from feelwire_workers.files.opening import InputFile
    from feelwire_workers.files.progress import progress_bar
    from feelwire_workers.health import serve_health
    from feelwire_workers.logs import configure_logs
    from feelwire_workers.loop import stop_on_signals
    from feelwire_workers.settings import load_settings
    from feelwire_workers.stages.ingest import open_ingest
    from feelwire_workers.state_lock import lock_state

    if once and file is None:
        raise InvalidInputError("--once needs a --file, since a live source never ends")
    settings = load_settings(
        config,
        track=track or None,
        watchlist=watchlist,
        state=state,
        model=model,
        metrics={"port": metrics_port},
    )
    configure_logs(settings.log_level)
    posts = None if file is None else InputFile(file, file_options)
    with lock_state(settings.state), stop_on_signals() as stop, ExitStack() as servers:
        parts = Assembly(settings)
        ingest = open_ingest(
            settings, parts.bus, parts.watch, source=source, file=posts, dataset=dataset
        )
        host, port = settings.metrics.host, settings.metrics.port or 0
        servers.enter_context(serve_health(parts.health, host, port))
        if not once:
            from feelwire_workers.board import serve_board

            address = servers.enter_context(serve_board(settings, parts.store))
            print(f"The board is at {address}. Ctrl-C stops feelwire.", file=sys.stderr)
        if file is None or (file == "-" and not once):
            parts.run([ingest, parts.embedder(), *parts.scorer()], stop)
            return
        with progress_bar(posts):
            parts.drain_file(ingest, stop)
        if stop.is_set():
            print("Stopped before the end; the same command goes on from here.", file=sys.stderr)
            raise SystemExit(1 if once else 0)
        if not once:
            parts.run(parts.scorer(), stop)
        elif sys.stdout.isatty():
            from feelwire_workers.report import print_report

            print_report(settings, parts.store)
