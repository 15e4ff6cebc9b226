"""Labelled examples, and reading the public sets from the data folder that the user gives."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from feelwire.errors import InvalidInputError
from feelwire.records import Emotion, Polarity, Span


class Example(msgspec.Struct, frozen=True):
    """One target in one post. `cue` and `cause` are known only where `emotion` is."""

    text: str
    target: str
    spans: tuple[Span, ...]
    label: Polarity
    emotion: Emotion | None = None
    cue: Span | None = None
    cause: Span | None = None


def read_rows(data: Path, name: str) -> Iterator[dict[str, Any]]:
    """The rows of a set such as "polarity/dong2014/train"."""
    path = data / f"{name}.jsonl.gz"
    if not path.is_file():
        raise InvalidInputError(f"{path} is missing; docs/model-card.md says where to get it")
    with gzip.open(path) as lines:
        yield from map(msgspec.json.decode, lines)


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
    return [
        msgspec.convert(
            {**row, "spans": sorted(row["spans"]), "cause": (row.get("causes") or [None])[0]},
            Example,
        )
        for row in read_rows(data, name)
    ]
