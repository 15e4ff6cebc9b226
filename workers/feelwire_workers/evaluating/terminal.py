"""Scores as tables for people and as JSON for scripts, and progress bars."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import rich.progress
import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from feelwire.records import POLARITIES
from feelwire.training.evaluation import Evaluation
from feelwire.training.progress import Step
from feelwire.training.tables import Cell, Table, percent
from feelwire_workers.files.writers import printable

TARGETS_SHOWN = 20
TEXT_SHOWN = 200
PIPED_WIDTH = 160


def progress_bar(task: str, steps: Sequence[Step], /) -> Iterable[Step]:
    console = Console(stderr=True)
    return rich.progress.track(
        steps, task, console=console, transient=True, disable=not console.is_terminal
    )


def print_tables(tables: Iterable[Table]) -> None:
    console = Console(width=None if sys.stdout.isatty() else PIPED_WIDTH, highlight=False)
    for table in tables:
        shown = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for index, column in enumerate(table.columns):
            numeric = any(isinstance(row[index], int | float) for row in table.rows)
            shown.add_column(Text(column), justify="right" if numeric else "left", overflow="fold")
        for row in table.rows:
            shown.add_row(*map(_text, row))
        console.print(Text(printable(table.title), "bold"), shown)
        console.print(Text(f"{table.note}\n" if table.note else "", "dim"))


def print_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def evaluation_tables(scores: Evaluation, lines: Sequence[int]) -> list[Table]:
    """`lines` holds each example's line in its file."""
    summary: list[list[Cell]] = [
        ["Accuracy", str(scores.accuracy)],
        ["Macro-F1", str(scores.macro_f1)],
    ]
    shares = {
        "Calibration error": scores.calibration_error,
        "Emotion accuracy": scores.emotion_accuracy,
    }
    if scores.causes:
        names = ("Cause F1", "False causes", "Cause F1 of the whole post")
        shares |= dict(zip(names, scores.causes, strict=True))
    summary += [[name, f"{share:.1%}"] for name, share in shares.items() if share is not None]
    hidden = len(scores.by_target) - TARGETS_SHOWN
    tables = [
        Table(
            f"{scores.model} on {scores.rows:,} rows",
            ["Score", "Value"],
            summary,
            "In brackets: the 95% bootstrap interval.",
        ),
        Table(
            "Confusion",
            ["Labelled", *(f"Judged {label}" for label in POLARITIES)],
            [[label, *counts.values()] for label, counts in scores.confusion.items()],
        ),
        Table(
            "By target",
            ["Target", "Rows", "Accuracy", "Macro-F1"],
            [
                [each.target, each.rows, percent(each.accuracy), percent(each.macro_f1)]
                for each in scores.by_target[:TARGETS_SHOWN]
            ],
            f"--json lists {hidden:,} more." if hidden > 0 else "",
        ),
        Table(
            "Worst mistakes",
            ["Line", "Target", "Labelled", "Judged", "Confidence", "Post"],
            [
                [
                    *(lines[each.index], each.target, each.label, each.predicted),
                    *(percent(each.confidence), each.text[:TEXT_SHOWN]),
                ]
                for each in scores.mistakes
            ],
        ),
    ]
    return [table for table in tables if table.rows]


def evaluation_json(scores: Evaluation, lines: Sequence[int]) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(scores)
    for name in ("accuracy", "macro_f1"):
        fields[name], *fields[f"{name}_interval"] = fields[name]
    fields["causes"] = scores.causes and scores.causes._asdict()
    for mistake in fields["mistakes"]:
        mistake["line"] = lines[mistake.pop("index")]
    return fields


def _text(cell: Cell) -> Text:
    return Text("–" if cell is None else printable(str(cell)))
