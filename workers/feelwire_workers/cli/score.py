"""`feelwire score`."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from feelwire_workers.cli.file_flags import with_file_flags
from feelwire_workers.cli.options import Config, ModelName, Track, WatchlistFile
from feelwire_workers.cli.stored import stored_settings
from feelwire_workers.files.options import DEFAULT_OPTIONS, FileOptions, OutputFormat

if TYPE_CHECKING:
    from feelwire.models.base import Model
    from feelwire_workers.incoming import BadRow

_SKIPPED = {
    "unmatched": "with no target",
    "other_language": "in another language",
    "ignored_author": "by an ignored author",
    "not_a_post": "with no post",
    "invalid": "unreadable",
}


@with_file_flags
def score(
    file: Annotated[str, Argument(help="A file of posts, or - for standard input.")],
    track: Track = None,
    watchlist: WatchlistFile = None,
    model: ModelName = None,
    state: Annotated[
        Path | None, Option(help="Use the vectors learned in this state folder.", metavar="DIR")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write to this file.", metavar="FILE")
    ] = None,
    output_format: Annotated[
        OutputFormat | None,
        Option("--format", help="By default a table on a terminal, csv for a .csv, else jsonl."),
    ] = None,
    threads: Annotated[int | None, Option(help="Cores to use; all by default.")] = None,
    config: Config = None,
    file_options: FileOptions = DEFAULT_OPTIONS,
) -> None:
    """Give the opinions in a file of posts."""
    from feelwire.errors import InvalidInputError
    from feelwire_workers.cpus import available_cpus
    from feelwire_workers.files.judging import judge_batches
    from feelwire_workers.files.opening import STANDARD_INPUT, InputFile
    from feelwire_workers.files.progress import progress_bar
    from feelwire_workers.files.scoring import RowsToScore
    from feelwire_workers.files.watchlists import read_watchlist
    from feelwire_workers.files.writers import encoder_of, printable
    from feelwire_workers.settings import load_settings

    settings = load_settings(
        config, track=track or None, watchlist=watchlist, model=model, state=state, threads=threads
    )
    posts = InputFile(file, file_options)
    targets = read_watchlist(settings.watchlist, settings.track)
    if settings.watchlist and not targets.entries:
        raise InvalidInputError(f"the watchlist {settings.watchlist} has no targets")
    if not targets.entries:
        print("Nothing is tracked, so each post is judged as a whole.", file=sys.stderr)
    output = None if output == Path("-") else output
    source = Path("/dev/stdin") if file == STANDARD_INPUT else posts.path
    _check_output(output or Path("/dev/stdout"), source)

    def warn(row: "BadRow") -> None:
        print(printable(f"{posts.name} line {row.line}: {row.reason}"), file=sys.stderr)

    rows = RowsToScore(posts, targets, warn)
    load = partial(_load_model, settings.model, state)
    kind = output_format or _usual_format(output)
    cores = settings.threads or available_cpus()
    with ExitStack() as stack:
        judged = judge_batches(rows.batches(), load, encoder_of(kind), cores)
        stack.enter_context(closing(judged))
        stack.enter_context(progress_bar(posts if output or not sys.stdout.isatty() else None))
        # An unreadable file or model must not empty an earlier output.
        first = next(filter(None, judged), b"")
        write = stack.enter_context(_writing(output, kind))
        for lines in filter(None, chain([first], judged)):
            write(lines)
    if rows.outcomes.keys() == {"invalid"}:
        raise InvalidInputError(f"no row of {posts.name} could be read")
    if sys.stderr.isatty() or not rows.outcomes["scored"] or _left_out(rows.outcomes):
        print(_summary(rows.outcomes), file=sys.stderr)


def _load_model(name: str, state: Path | None) -> "Model":
    from feelwire.models import load_model

    model = load_model(name)
    if state is None:
        return model
    from feelwire_workers.bus import open_bus
    from feelwire_workers.vector_feed import VectorFeed

    with closing(VectorFeed(open_bus(stored_settings(None, state)), model)) as feed:
        return feed.current()


def _check_output(output: Path, source: Path) -> None:
    from feelwire.errors import InvalidInputError

    if output.exists() and source.is_file() and output.samefile(source):
        raise InvalidInputError(f"{output} is the file being read: choose another --output")
    if output.suffix.lower() in (".xlsx", ".xls", ".ods", ".tsv"):
        raise InvalidInputError("for a spreadsheet, give an --output that ends in .csv")
    if output.suffix.lower() == ".gz":
        raise InvalidInputError("--output is not compressed: leave it out, and pipe to gzip")


@contextmanager
def _writing(output: Path | None, kind: OutputFormat) -> Iterator[Callable[[bytes], None]]:
    """Standard output gets a buffer of its own, so that a failed write is not tried at exit."""
    from feelwire_workers.files.writers import open_writer

    def write(lines: bytes) -> None:
        with _blaming(output):
            put(lines)
            stream.flush()

    with _blaming(output):
        stream = open(output or sys.stdout.fileno(), "wb", closefd=bool(output))  # noqa: SIM115
    try:
        put = open_writer(kind, stream)
        yield write
    finally:
        with _blaming(output):
            stream.close()


@contextmanager
def _blaming(output: Path | None) -> Iterator[None]:
    from feelwire.errors import InvalidInputError

    try:
        yield
    except BrokenPipeError:  # as after `| head`, which needs no message
        raise
    except OSError as error:
        raise InvalidInputError(
            f"cannot write {output or 'the output'}: {error.strerror}"
        ) from None


def _usual_format(output: Path | None) -> OutputFormat:
    if output:
        return "csv" if output.suffix.lower() == ".csv" else "jsonl"
    return "table" if sys.stdout.isatty() else "jsonl"


def _left_out(outcomes: Counter[str]) -> bool:
    return any(outcomes[reason] for reason in ("invalid", "other_language", "ignored_author"))


def _summary(outcomes: Counter[str]) -> str:
    skipped = [f"{outcomes[key]:,} {words}" for key, words in _SKIPPED.items() if outcomes[key]]
    scored = f"Scored {outcomes['scored']:,} of {outcomes.total():,} rows"
    return f"{scored}; skipped {', '.join(skipped)}." if skipped else f"{scored}."
