"""A user's own rows inside {"data": [...]}, as pandas and many web APIs write them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec

from feelwire.errors import InvalidInputError
from feelwire_workers.files.columns import plain_name
from feelwire_workers.files.lines import Numbered
from feelwire_workers.files.options import FileOptions
from feelwire_workers.incoming import BadRow
from feelwire_workers.payloads import x
from feelwire_workers.payloads.decoding import decode

_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ELEMENTS = msgspec.json.Decoder(list[msgspec.Raw])


def unwrapped(
    entries: Iterable[Numbered | BadRow], options: FileOptions
) -> Iterator[Numbered | BadRow]:
    """Opens JSON values until one is no such page, so that other files are decoded only once."""
    entries = iter(entries)
    for entry in entries:
        if isinstance(entry, BadRow) or entry[1].isspace():
            yield entry
            continue
        line, text = entry
        if not (rows := _own_rows(text, options)):
            yield entry
            break
        start = 0
        for row in rows:
            # A page that had to be repaired no longer holds its rows word for word.
            if start >= 0 and (found := text.find(row, start + 1)) >= 0:
                line, start = line + text.count("\n", start, found), found
            else:
                start = -1
            yield line, row
    yield from entries


def _own_rows(text: str, options: FileOptions) -> list[str]:
    with suppress(InvalidInputError):
        fields = decode(_FIELDS, text)
        names = set(map(plain_name, fields))
        one_row = names & {"text", "fulltext", plain_name(options.text_column or "text")}
        from_x = "includes" in fields or b'"result_count"' in bytes(fields.get("meta", b""))
        if not (one_row or from_x):
            rows = [bytes(raw).decode() for raw in decode(_ELEMENTS, fields.get("data", b"[]"))]
            return [] if any(map(_is_from_x, rows)) else rows
    return []


def _is_from_x(row: str) -> bool:
    with suppress(InvalidInputError):
        return x.is_from_x(decode(x.MESSAGE, row))
    return False
