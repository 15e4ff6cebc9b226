"""Printing a short list: a table on a terminal, JSON Lines when piped."""

import sys
from collections.abc import Mapping, Sequence


def print_rows(rows: Sequence[Mapping[str, object]], if_none: str) -> None:
    import msgspec

    if not rows:
        print(if_none, file=sys.stderr)
    elif sys.stdout.isatty():
        _print_table(msgspec.to_builtins(rows))
    else:
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(rows))


def _print_table(rows: Sequence[Mapping[str, object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from feelwire_workers.files.writers import printable

    titles = (name.replace("_", " ").capitalize() for name in rows[0])
    table = Table(*(Column(title, overflow="fold") for title in titles), box=None)
    for row in rows:
        table.add_row(*(Text(printable(_cell(value))) for value in row.values()))
    Console().print(table)


def _cell(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {item}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(value)
    return "" if value is None else str(value)
