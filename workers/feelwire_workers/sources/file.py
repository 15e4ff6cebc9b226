"""A file as a source: which data set it is, and where to resume in it."""

import os
import zlib
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from hashlib import blake2b
from itertools import count, islice

import msgspec
import structlog

from feelwire.errors import InvalidInputError
from feelwire.records import FileDrained, Time
from feelwire_workers.files.opening import InputFile
from feelwire_workers.files.posts import SOURCE, read_items
from feelwire_workers.incoming import BadRow, Draft, Item
from feelwire_workers.sources.base import State, load_state
from feelwire_workers.sources.inbox import Checkpoint, Inbox
from feelwire_workers.watch import Watch

# Ids as long as X's are unique anywhere, so overlapping exports of the same posts count once.
_UNIQUE_ID_DIGITS = 17

_pack = msgspec.msgpack.Encoder().encode

log = structlog.get_logger()


class FileCursor(State, frozen=True, kw_only=True):
    path: str  # a digest, like `targets`
    targets: str
    stamp: Time  # the date given to rows without one
    rows: int = 0
    checksum: int = 0  # of those rows
    sampled: int = 0  # more than `rows` while the file is read again for other targets


class FileSource:
    """A data set is known by its first post, so it stays the same when it moves or grows."""

    def __init__(self, file: InputFile, watch: Watch, dataset: str | None = None) -> None:
        if dataset is not None and not (0 < len(dataset) <= 80 and ":" not in dataset):
            raise InvalidInputError("a data set's name has 1 to 80 characters, and no colon")
        self._file = file
        self._watch = watch
        self._dataset = dataset and f"{SOURCE}-{dataset}"
        self._path = _digest(os.fsencode(file.path.absolute()))
        self.name = f"{SOURCE}-{self._path}"
        self.origin = file.name

    def run(self, saved: Mapping[str, bytes], inbox: Inbox) -> None:
        name = self._read_file(saved, inbox) if self._file.rereadable else self._read_pipe(inbox)
        inbox.put([FileDrained(source=name)])

    def _read_pipe(self, inbox: Inbox) -> str:
        name = self._dataset
        for item in read_items(self._file):
            if isinstance(item, Draft):
                name = name or _dataset_of(item)
                _scope(item, name)
            inbox.put((item,))
        return name or SOURCE

    def _read_file(self, saved: Mapping[str, bytes], inbox: Inbox) -> str:
        now = datetime.now(UTC)
        name, start, items = self._locate(saved, now)
        log.info("reading a file", file=self.origin, data_set=name, rows_done=start.rows)
        checksum = start.checksum
        for rows, item in enumerate(items, start.rows + 1):
            checksum = _add(checksum, item)
            if isinstance(item, Draft):
                _scope(item, name)
                item.sampled = rows <= start.sampled
                item.created_at = item.created_at or (start.stamp if item.sampled else now)
            cursor = msgspec.structs.replace(
                start, rows=rows, checksum=checksum, sampled=max(rows, start.sampled)
            )
            inbox.put((item,), Checkpoint(name, cursor))
        return name

    def _locate(
        self, saved: Mapping[str, bytes], now: datetime
    ) -> tuple[str, FileCursor, Iterator[Item]]:
        """The data set's name, the cursor to go on from, and the items that follow it."""
        fresh = FileCursor(path=self._path, targets=self._targets(), stamp=now)
        first = next((item for item in read_items(self._file) if isinstance(item, Draft)), None)
        base = self._dataset or (_dataset_of(first) if first else self.name)
        for number in count(1):
            name = base if number == 1 else f"{base}-{number}"
            cursor = load_state(saved, name, FileCursor)
            if cursor is None:
                break
            items, checksum = read_items(self._file), 0
            for item in islice(items, cursor.rows):
                checksum = _add(checksum, item)
            if checksum == cursor.checksum:
                if cursor.targets == fresh.targets:
                    return name, msgspec.structs.replace(cursor, path=self._path), items
                log.info("the targets have changed, so the file is read again")
                fresh = msgspec.structs.replace(fresh, stamp=cursor.stamp, sampled=cursor.sampled)
                break
            # Otherwise it is another file, which happens to begin with the same post.
            if self._dataset or cursor.path == self._path:
                log.info("the file was edited, so it is read again")
                break
        return name, fresh, read_items(self._file)

    def _targets(self) -> str:
        entries = self._watch.current().entries
        matching = [
            msgspec.structs.replace(entry, sensitivity=None, muted=False, webhook=None)
            for _, entry in sorted(entries.items())
        ]
        return _digest(msgspec.json.encode(matching))


def _scope(draft: Draft, dataset: str) -> None:
    if draft.source == SOURCE and not (len(draft.id) >= _UNIQUE_ID_DIGITS and draft.id.isdigit()):
        draft.source = dataset


def _dataset_of(first: Draft) -> str:
    return f"{SOURCE}-{_digest(msgspec.json.encode([first.id, first.text, first.created_at]))}"


def _add(checksum: int, item: Item) -> int:
    """Over what was understood and not the bytes, so that saving a file again changes nothing."""
    return zlib.crc32(b"?" if isinstance(item, BadRow) else _pack(item), checksum)


def _digest(content: bytes) -> str:
    return blake2b(content, digest_size=6).hexdigest()
