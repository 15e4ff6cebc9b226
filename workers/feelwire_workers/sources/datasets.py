"""Data sets, which keep the ids of one file or pipe apart from another's."""

import zlib
from hashlib import blake2b

import msgspec

from feelwire.errors import InvalidInputError
from feelwire_workers.files.posts import SOURCE
from feelwire_workers.incoming import Draft

# Ids as long as X's are unique anywhere, so overlapping exports of the same posts count once.
_UNIQUE_ID_DIGITS = 17

_pack = msgspec.msgpack.Encoder().encode


def given_name(dataset: str | None) -> str | None:
    if dataset is not None and not (0 < len(dataset) <= 80 and ":" not in dataset):
        raise InvalidInputError("a data set's name has 1 to 80 characters, and no colon")
    return dataset and f"{SOURCE}-{dataset}"


def derived_name(first: Draft) -> str:
    return f"{SOURCE}-{digest(msgspec.json.encode([first.id, first.text, first.created_at]))}"


def scope(draft: Draft, dataset: str) -> None:
    if draft.source == SOURCE and not (len(draft.id) >= _UNIQUE_ID_DIGITS and draft.id.isdigit()):
        draft.source = dataset


def row_checksum(draft: Draft) -> int:
    """Tells whether a row differs from another with its id."""
    return zlib.crc32(_pack((draft.id, draft.text, draft.author_name, draft.english)))


def digest(content: bytes) -> str:
    return blake2b(content, digest_size=6).hexdigest()
