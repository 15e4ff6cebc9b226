"""The posts in a file, whether they are a platform's payloads or a user's own rows."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache, partial
from hashlib import blake2b
from typing import Any

import msgspec

from feelwire.errors import InvalidInputError
from feelwire_workers.files.columns import BLANKS, Columns, find_columns, plain_name
from feelwire_workers.files.dates import AmbiguousDateError, DateReader
from feelwire_workers.files.opening import InputFile
from feelwire_workers.files.options import FileOptions
from feelwire_workers.files.rows import Row, json_row, read_with
from feelwire_workers.incoming import BadRow, Draft, Item, Notice, may_be_english
from feelwire_workers.payloads import bluesky, x
from feelwire_workers.payloads.decoding import ShapeError, decode
from feelwire_workers.recent import Recent

SOURCE = "file"

_WHOLE_NUMBER = re.compile(r"'?(\d+)(?:\.0+)?")
_ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")
_LISTED_LANGUAGE = re.compile(r"(?:^|[,;|/])\W*(\w+)")
_PLATFORM_KEYS = {"idstr", "data", "retweetedstatus", "referencedtweets", "edithistorytweetids"}


class _Object(x.Message, gc=False):
    """Decoded in one pass, as most of a tweet is fields to skip."""

    did: str | None = None
    frame: str | None = msgspec.field(name="$type", default=None)


_OBJECT = msgspec.json.Decoder(_Object)
_SHARED_KEYS = {"id", "text", "fulltext", "createdat", "lang", "author", "user", "type"}
_TELLING_KEYS = {plain_name(key) for key in _Object.__struct_encode_fields__} - _SHARED_KEYS
"""A row with none of these is a user's own."""


def read_items(file: InputFile) -> Iterator[Item]:
    """One item for each row, and for each post of a search page."""
    reader = _Reader(file.options)
    return read_with(file, reader.from_row, reader.from_json)


class _Reader:
    def __init__(self, options: FileOptions) -> None:
        self._columns = lru_cache(maxsize=64)(partial(find_columns, options=options))
        self._dates = DateReader(options)
        self._occurrences: Recent[str, int] = Recent(100_000)
        self._only_own_rows = options.text_column is not None
        self._last_was_own = False

    def from_json(self, line: int, text: str) -> Iterable[Item]:
        """Lines are nearly always of one kind, so expecting the last one's saves decoding twice."""
        if self._last_was_own or self._only_own_rows:
            row = json_row(line, text)
            if self._only_own_rows or _TELLING_KEYS.isdisjoint(row.fields):
                return self.from_row(row)
            self._last_was_own = False
        try:
            found = decode(_OBJECT, text)
        except ShapeError:
            row = json_row(line, text)
            if _is_damaged_payload(row):
                raise
            return self.from_row(row)
        if x.is_from_x(found):
            items = x.items(found)
            for item in items:
                if isinstance(item, BadRow):
                    item.line = line
            return items
        if found.text is None and (found.did or found.frame in ("message", "error")):
            return [bluesky.item(decode(bluesky.EVENT, text))]
        self._last_was_own = True
        return self.from_row(json_row(line, text))

    def from_row(self, row: Row) -> Iterable[Item]:
        fields = row.fields
        columns = self._columns(tuple(fields))
        text = fields[columns.text]
        if not isinstance(text, str):
            raise InvalidInputError(f"its {columns.text} must be text, not {str(text)[:40]}")
        if not text.strip():  # a row of totals, or a post that is only a picture
            return (Notice(),)
        created_at = self._date(row, columns) if columns.date else None
        author = _label(fields[columns.author]) if columns.author else None
        post_id = _id(fields[columns.id]) if columns.id else None
        if post_id is None or ("+" in post_id and _ROUNDED_NUMBER.fullmatch(post_id)):
            post_id = self._derived_id(f"{post_id} {created_at} {author} {text}")
        draft = Draft(SOURCE, post_id, text, created_at, author_name=author)
        if columns.language:
            draft.english = _may_be_english((_label(fields[columns.language]) or "")[:200])
        return (draft,)

    def _date(self, row: Row, columns: Columns) -> datetime | None:
        value = row.fields[columns.date or ""]
        if _label(value) is None:
            return None
        hour = row.fields[columns.time] if columns.time else None
        if _label(hour) and ":" in str(hour) and ":" not in str(value):
            value = f"{value} {hour}"
        try:
            return self._dates.read(value)
        except AmbiguousDateError as error:
            raise AmbiguousDateError(f"line {row.line}: {error}") from None

    def _derived_id(self, content: str) -> str:
        """The same wherever the row stands. Equal rows are different people saying one thing."""
        digest = blake2b(content.encode(), digest_size=8).hexdigest()
        count = self._occurrences[digest] = (self._occurrences.get(digest) or 0) + 1
        return digest if count == 1 else f"{digest}-{count}"


def _is_damaged_payload(row: Row) -> bool:
    keys = _PLATFORM_KEYS.intersection(row.fields)
    return bool(keys - {"data"} if "text" in row.fields else keys)


@lru_cache(maxsize=1024)
def _may_be_english(cell: str) -> bool:
    """It may list several languages, as "fr,en" or, from pandas, "['fr', 'en']"."""
    return may_be_english(filter(_label, _LISTED_LANGUAGE.findall(cell)))


def _id(value: Any) -> str | None:
    if type(value) is str and value.isdigit():
        return value
    if isinstance(value, dict | list | bool):
        raise InvalidInputError(f"its id must be text or a number, not {str(value)[:40]}")
    # A spreadsheet keeps 15 digits, so ids that were different may now be equal.
    label = f"{value:.16e}" if isinstance(value, float) and value >= 1e15 else _label(value)
    if label is None or label.isdigit():
        return label
    whole = _WHOLE_NUMBER.fullmatch(label)
    return whole[1] if whole else label


def _label(value: Any) -> str | None:
    if isinstance(value, dict):  # an author's profile
        value = value.get("username") or value.get("screen_name") or value.get("handle")
    label = str(value).strip()
    return None if label.lower() in BLANKS else label
