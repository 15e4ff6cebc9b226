"""Labelled examples, and reading the public sets from the data folder that the user gives."""

import gzip
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from feelwire.analyzer import check_matches
from feelwire.errors import InvalidInputError
from feelwire.records import Emotion, Match, Polarity, Span

_OBJECT = msgspec.json.Decoder(dict[str, Any])


class Example(msgspec.Struct, frozen=True):
    """One target in one post. `cue` and `cause` are known only where `emotion` is."""

    text: str
    target: str
    spans: tuple[Span, ...]
    label: Polarity
    emotion: Emotion | None = None
    cue: Span | None = None
    cause: Span | None = None


class Row(dict[str, Any]):
    """Users convert the sets themselves, so a field may be missing."""

    __slots__ = ("line", "path")
    path: Path
    line: int

    def __missing__(self, field: str) -> Any:
        raise self.fault(f"it has no {field!r}")

    def fault(self, cause: object) -> InvalidInputError:
        return InvalidInputError(f"{self.path} line {self.line}: {cause}")


def read_rows(data: Path, name: str) -> Iterator[Row]:
    """The rows of a set such as "polarity/dong2014/train"."""
    path = data / f"{name}.jsonl.gz"
    if not path.is_file():
        raise InvalidInputError(f"{path} is missing; docs/model-card.md says where to get it")
    try:
        with gzip.open(path) as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield _row(line.removeprefix(BOM_UTF8), path, number)
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidInputError(f"cannot read {path} as gzip: {error}") from None


def read_examples(data: Path, name: str) -> list[Example]:
    """A targeted set. Dong has no dev split, so a fixed tenth of its training set serves as one."""
    corpus, split = name.rsplit("/", 1)
    if corpus == "polarity/dong2014" and split in ("fit", "dev"):
        examples = read_examples(data, f"{corpus}/train")
        return [
            example
            for example in examples
            if (zlib.crc32(example.text.encode()) % 10 == 0) == (split == "dev")
        ]
    if examples := [_example(row) for row in read_rows(data, name)]:
        return examples
    raise InvalidInputError(f"the set {name} in {data} has no rows")


def _row(line: bytes, path: Path, number: int) -> Row:
    row = Row()
    row.path, row.line = path, number
    try:
        row.update(_OBJECT.decode(line))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise row.fault(f"it is not a JSON object in UTF-8: {error}") from None
    return row


def _example(row: Row) -> Example:
    try:
        causes = msgspec.convert(row.get("causes") or [None], list[Span | None])
        example = msgspec.convert({**row, "cause": causes[0]}, Example)
        spans = tuple(sorted(example.spans))
        if spans:
            check_matches(example.text, [Match(example.target, example.target, spans)])
    except (msgspec.ValidationError, InvalidInputError) as error:
        raise row.fault(error) from None
    return msgspec.structs.replace(example, spans=spans)
