"""The `feelwire` command. Each subcommand imports what it needs only when it runs."""

import sys
from collections.abc import Callable
from typing import Annotated

from typer import Exit, Option, Typer

from feelwire_workers.cli import (
    board,
    demo,
    embed,
    evaluate,
    ingest,
    report,
    score,
    scorer,
    train,
    up,
    upkeep,
    versions,
    words,
)

app = Typer(
    help="How people feel about your brand, and why.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # importing rich would double the time that --help takes
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"feelwire {version('feelwire')}")
        raise Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, Option("--version", help="Print the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    from feelwire_workers.tuning import tune_process

    tune_process()


def _add(*commands: Callable[..., None]) -> None:
    for command in commands:
        app.command()(command)


def _add_group(name: str, about: str, **commands: Callable[..., None]) -> None:
    group = Typer(help=about, no_args_is_help=True)
    for verb, command in commands.items():
        group.command(verb)(command)
    app.add_typer(group, name=name)


_add(demo.demo, up.up, report.report, score.score)
_add(ingest.ingest, embed.embed, scorer.scorer, board.board)
app.command("eval")(evaluate.evaluate)
_add(train.train, words.words, ingest.rules, upkeep.rebuild, upkeep.forget)
_add_group(
    "versions",
    "List, pin or roll back the learned vectors.",
    list=versions.list_versions,
    pin=versions.pin,
    unpin=versions.unpin,
    rollback=versions.roll_back,
)
_add_group(
    "dead-letters",
    "List the records that were set aside, or send them back.",
    list=upkeep.list_dead_letters,
    resend=upkeep.resend_dead_letters,
)


def main() -> None:
    try:
        app(prog_name="feelwire")
    except Exception as error:
        from feelwire.errors import FeelwireError

        if not isinstance(error, FeelwireError | OSError):
            raise
        sys.exit(f"feelwire: {error}")
