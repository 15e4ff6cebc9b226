"""A progress bar for a file that is being read."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from feelwire_workers.files.opening import InputFile


@contextmanager
def progress_bar(file: InputFile | None) -> Iterator[None]:
    """Shown on standard error, if that is a terminal and the file has a size."""
    if file is None or not file.rereadable or not sys.stderr.isatty():
        yield
        return
    from rich.console import Console, RenderableType
    from rich.live import Live
    from rich.markup import escape
    from rich.progress import Progress

    bar = Progress()
    task = bar.add_task(escape(file.path.name), total=1)

    def render() -> RenderableType:
        bar.update(task, completed=file.progress())
        return "" if bar.finished else bar.get_renderable()

    console = Console(stderr=True)
    with Live(console=console, get_renderable=render, transient=True, redirect_stdout=False):
        yield
