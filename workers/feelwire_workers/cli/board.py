"""The `board` command."""

from typing import Annotated

from typer import Option

from feelwire_workers.cli.options import Config, RedisUrl, State
from feelwire_workers.cli.stored import stored_settings


def board(
    state: State = None,
    redis: RedisUrl = None,
    host: Annotated[
        str | None, Option(help="127.0.0.1 by default; any but loopback needs a token.")
    ] = None,
    port: Annotated[int | None, Option(help="8750 by default; 0 is any free one.")] = None,
    config: Config = None,
) -> None:
    """Serve the board and its read-only API."""
    from feelwire_workers.board import serve_board
    from feelwire_workers.logs import configure_logs
    from feelwire_workers.loop import stop_on_signals
    from feelwire_workers.store import open_store

    settings = stored_settings(
        config, state, redis=redis, needs="store", board={"host": host, "port": port}
    )
    configure_logs(settings.log_level)
    store = open_store(settings)
    with stop_on_signals() as stop, serve_board(settings, store, any_port=False) as address:
        print(f"The board is at {address}", flush=True)
        stop.wait()
