"""The `demo` command."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from feelwire_workers.cli.options import ModelName


def demo(
    model: ModelName = None,
    board: Annotated[
        bool | None,
        Option(help="Serve the board afterwards, until Ctrl-C. By default, only on a terminal."),
    ] = None,
) -> None:
    """See it all work, offline, on invented brands.

    The posts are model-written. The workers, the model and the spike detector are the real ones.
    """
    from tempfile import TemporaryDirectory

    from feelwire.models import DEFAULT_MODEL
    from feelwire_workers.board import serve_board
    from feelwire_workers.demo.run import demo_settings, run_demo
    from feelwire_workers.logs import configure_logs
    from feelwire_workers.loop import stop_on_signals
    from feelwire_workers.report import print_report

    configure_logs("warning")
    print("Reading a day of model-written posts about four invented brands...", file=sys.stderr)
    with (
        stop_on_signals() as stop,
        TemporaryDirectory(prefix="feelwire-demo-", ignore_cleanup_errors=True) as folder,
    ):
        settings = demo_settings(Path(folder), model or DEFAULT_MODEL)
        store = run_demo(settings, stop).store
        if stop.is_set():
            sys.exit("Stopped before the end.")
        print_report(settings, store, readable=True)
        if sys.stdout.isatty() if board is None else board:
            with serve_board(settings, store) as address:
                print(f"The board is at {address}\nPress Ctrl-C to stop.", flush=True)
                stop.wait()
