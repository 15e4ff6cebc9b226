"""Any file as rows of named fields."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

from feelwire.errors import InvalidInputError
from feelwire_workers.files.columns import plain_name
from feelwire_workers.files.lines import Numbered, json_values, numbered_lines
from feelwire_workers.files.opening import InputFile
from feelwire_workers.files.tables import Row, csv_rows
from feelwire_workers.files.wrapped import unwrapped
from feelwire_workers.incoming import BadRow
from feelwire_workers.payloads.decoding import decode

__all__ = ["BadRow", "Row", "json_fields", "plain_names", "read_rows", "read_with"]

T = TypeVar("T")

_ANY = msgspec.json.Decoder[Any]()
_plain_key = lru_cache(maxsize=1024)(plain_name)


def read_rows(file: InputFile) -> Iterator[Row | BadRow]:
    """Each row with its line number, or why it cannot be read. Empty rows are left out."""
    return read_with(file, lambda row: [row], _json_rows)


def read_with(
    file: InputFile,
    from_row: Callable[[Row], Iterable[T]],
    from_json: Callable[[int, str], Iterable[T]],
) -> Iterator[T | BadRow]:
    """What the functions make of each row. One that raises `InvalidInputError` is a bad row."""
    with file.open() as (kind, stream):
        entries: Iterable[Row | Numbered | BadRow]
        if kind == "xlsx":
            from feelwire_workers.files.workbooks import workbook_rows

            entries = workbook_rows(stream, file.options)
        elif kind == "csv":
            entries = csv_rows(numbered_lines(file.text(stream)), file.options)
        elif kind == "lines":
            entries = numbered_lines(file.text(stream))
        else:
            values = (json_values if kind == "json" else numbered_lines)(file.text(stream))
            entries = unwrapped(values, file.options)
        for entry in entries:
            try:
                if isinstance(entry, tuple):
                    line, text = entry
                    if text.isspace():
                        continue
                    if not text.isascii():
                        text = text.removeprefix("\ufeff")  # files that were joined
                        _check_decoded(text, file)
                    if kind == "lines":
                        yield from from_row(Row(line, {"text": text.strip()}))
                    else:
                        yield from from_json(line, text)
                elif isinstance(entry, Row):
                    line, cells = entry.line, entry.fields.values()
                    _check_decoded("".join([cell for cell in cells if type(cell) is str]), file)
                    yield from from_row(entry)
                else:
                    yield entry
            except InvalidInputError as error:
                raw = str(entry.fields) if isinstance(entry, Row) else text
                yield BadRow(str(error), raw, line)


def json_fields(text: str) -> dict[str, Any]:
    """By their names as they are written."""
    value = decode(_ANY, text)
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return {"text": value}
    raise InvalidInputError("a row must be a JSON object")


def plain_names(names: Iterable[str]) -> dict[str, str]:
    """How each plain name is written."""
    return {_plain_key(name[:200]): name for name in names}


def _json_rows(line: int, text: str) -> list[Row]:
    fields = json_fields(text)
    return [Row(line, {plain: fields[name] for plain, name in plain_names(fields).items()})]


def _check_decoded(text: str, file: InputFile) -> None:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InvalidInputError(file.wrong_encoding) from None
