"""Opinions, written in the format that the user asked for."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from typing import IO

import msgspec

from feelwire.records import Opinion
from feelwire_workers.files.options import OutputFormat
from feelwire_workers.files.spreadsheets import text_cell

Encode = Callable[[Iterable[Opinion]], bytes]
Write = Callable[[bytes], object]

CSV_COLUMNS = (
    *("schema", "post_id", "source", "created_at", "target", "polarity", "confidence", "score"),
    *("emotion", "cue", "cause", "text", "model"),
)

_COLOURS = {"positive": "green", "neutral": "dim", "negative": "red"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SHOWN_LENGTH = 400

_decode = msgspec.json.Decoder(Opinion).decode_lines


def encoder_of(kind: OutputFormat) -> Encode:
    """The part of writing that any process can do. A table is drawn from JSON Lines."""
    return _csv_lines if kind == "csv" else _json_lines


def open_writer(kind: OutputFormat, stream: IO[bytes]) -> Write:
    """It takes what the encoder of the same kind gives."""
    if kind == "csv":
        # Excel reads UTF-8 only after a byte-order mark.
        stream.write((",".join(CSV_COLUMNS) + "\r\n").encode("utf-8-sig"))
    return _table_writer(stream) if kind == "table" else stream.write


def printable(text: str) -> str:
    """Without the characters that would steer a terminal."""
    return _CONTROL.sub(" ", text)


def _json_lines(opinions: Iterable[Opinion]) -> bytes:
    return msgspec.json.Encoder().encode_lines(opinions)


def _csv_lines(opinions: Iterable[Opinion]) -> bytes:
    text = io.StringIO()
    # Every text is quoted, in case the reader's separator is a semicolon.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cells, opinions))
    return text.getvalue().encode()


def _cells(opinion: Opinion) -> list[object]:
    """In the order of `CSV_COLUMNS`."""
    return [
        opinion.schema,
        text_cell(opinion.post_id or ""),
        opinion.source,
        msgspec.to_builtins(opinion.created_at),
        text_cell(opinion.target or ""),
        opinion.polarity,
        opinion.confidence,
        opinion.score,
        opinion.emotion,
        opinion.cue and text_cell(opinion.cue.text),
        opinion.cause and text_cell(opinion.cause.text),
        text_cell(opinion.text),
        text_cell(opinion.model),
    ]


def _table_writer(stream: IO[bytes]) -> Write:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console = Console(force_terminal=stream.isatty())
    first = True

    def write(lines: bytes) -> None:
        nonlocal first
        # Widths do not depend on the content, so that one batch lines up with the next.
        table = Table(
            Column("Target", ratio=2, overflow="fold"),
            Column("Polarity", width=8),
            Column("Score", width=5, justify="right"),
            Column("Emotion", width=8),
            Column("Cause", ratio=3, overflow="fold"),
            Column("Post", ratio=6, overflow="fold"),
            box=None,
            expand=True,
            show_header=first,
        )
        first = False
        for opinion in _decode(lines):
            post = Text(printable(opinion.text[:_SHOWN_LENGTH]))
            post.append("…" if len(opinion.text) > _SHOWN_LENGTH else "")
            for start, end in opinion.mentions:
                post.stylize("bold", start, end)
            table.add_row(
                Text(printable(opinion.target or "(whole post)")),
                Text(opinion.polarity, _COLOURS[opinion.polarity]),
                f"{opinion.score:+.2f}",
                opinion.emotion,
                Text(printable(opinion.cause.text) if opinion.cause else ""),
                post,
            )
        with console.capture() as captured:
            console.print(table)
        stream.write(captured.get().encode())

    return write
