"""A file as a source: which data set it is, and where to resume in it."""

import os
import sqlite3
import zlib
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property, reduce
from itertools import chain, count, islice
from operator import attrgetter
from typing import NamedTuple

import msgspec
import structlog
from msgspec.structs import replace

from feelwire.errors import InvalidInputError
from feelwire.layout import SUCCESSION
from feelwire.records import FileDrained, Time
from feelwire_workers.files.opening import InputFile
from feelwire_workers.files.posts import SOURCE, read_items
from feelwire_workers.incoming import BadRow, Draft, Item, Notice
from feelwire_workers.sources import datasets
from feelwire_workers.sources.base import State, load_state
from feelwire_workers.sources.inbox import Checkpoint, Inbox
from feelwire_workers.watch import Watch

_OPENING_POSTS = 32
_MAX_STAMPS = 1000

_pack = msgspec.msgpack.Encoder().encode
# Part of the stored format: with any other list, files that were read before would count again.
_checksummed = attrgetter(
    *("source", "id", "text", "created_at", "author_id", "author_name", "english", "first_id"),
    *("revision", "edited", "repost_id", "reposted_at", "sampled"),
)

log = structlog.get_logger()


class FileCursor(State, frozen=True, kw_only=True):
    opening: tuple[int, ...]  # a checksum of each of the first posts
    targets: str  # a digest
    stamp: Time  # the date given to rows without one
    rows: int = 0
    checksum: int = 0  # of those rows
    sampled: int = 0  # more than `rows` while the file is being read again
    read_at: Time | None = None  # when the run began that read the last of them
    later_stamps: tuple[tuple[int, Time], ...] = ()  # each for the rows past a number

    def stamp_of(self, row: int) -> datetime:
        passed = bisect_left(self.later_stamps, (row,))
        return self.later_stamps[passed - 1][1] if passed else self.stamp


class _Replacements(NamedTuple):
    """By number: the rows that differ from the last with their id, and those last rows."""

    earlier: set[int]
    last: set[int]


class FileSource:
    """A data set is known by its first posts, so it stays itself when moved, grown or edited."""

    def __init__(
        self, file: InputFile, watch: Watch, retention: int, dataset: str | None = None
    ) -> None:
        self._file = file
        self._watch = watch
        self._expired_after = timedelta(seconds=retention + SUCCESSION)  # as long as entries live
        self._dataset = datasets.given_name(dataset)
        self.name = f"{SOURCE}-{datasets.digest(os.fsencode(file.path.absolute()))}"
        self.origin = file.name

    def run(self, saved: Mapping[str, bytes], inbox: Inbox) -> None:
        now = datetime.now(UTC)
        name, start, items = self._locate(saved, now)
        log.info("reading a file", file=self.origin, data_set=name, rows_done=start.rows)
        checksum = start.checksum
        for rows, item in enumerate(items, start.rows + 1):
            checksum = _add(checksum, item)
            if isinstance(item, Draft):
                item.sampled = rows <= start.sampled
                item.created_at = item.created_at or start.stamp_of(rows)
                own_row = item.source == SOURCE
                datasets.scope(item, name)
                if own_row and start.sampled:
                    item = self._after_an_earlier_run(item, rows)
            cursor = replace(start, rows=rows, checksum=checksum, sampled=max(rows, start.sampled))
            inbox.put((item,), Checkpoint(name, cursor))
        inbox.put([FileDrained(source=name)])

    def _locate(
        self, saved: Mapping[str, bytes], now: datetime
    ) -> tuple[str, FileCursor, Iterator[Item]]:
        """The data set's name, the cursor to go on from, and the items that follow it."""
        drafts = (item for item in read_items(self._file) if isinstance(item, Draft))
        first = list(islice(drafts, _OPENING_POSTS))
        opening = tuple(_add(0, draft) for draft in first)
        start = FileCursor(opening=opening, targets=self._targets(), stamp=now, read_at=now)
        keys = [self._dataset] if self._dataset else [k for k in saved if k.startswith(SOURCE)]
        likeness, name, cursor = max(
            (
                (_likeness(opening, known.opening), key, known)
                for key in keys
                if (known := load_state(saved, key, FileCursor))
            ),
            default=(0, "", start),
        )
        if likeness <= 0.5:
            base = datasets.derived_name(first[0]) if first else self.name
            names = chain([base], (f"{base}-{number}" for number in count(2)))
            # A file with no post has no likeness, and must not take a new name at every run.
            name = self._dataset or next(n for n in names if n not in saved or not first)
            return name, start, read_items(self._file)
        cursor = replace(cursor, later_stamps=(*_kept_stamps(cursor), (cursor.sampled, now)))
        start = replace(
            start, stamp=cursor.stamp, later_stamps=cursor.later_stamps, sampled=cursor.sampled
        )
        expired = now - (cursor.read_at or cursor.stamp) > self._expired_after
        if cursor.targets == start.targets and not expired:
            items = read_items(self._file)
            if reduce(_add, islice(items, cursor.rows), 0) == cursor.checksum:
                return name, replace(cursor, opening=opening, read_at=now), items
        log.info("the file is read again: it or the targets have changed, or its posts expired")
        return name, start, read_items(self._file)

    def _after_an_earlier_run(self, draft: Draft, number: int) -> Item:
        """A row replaces any before it with its id, whichever run read them."""
        if not draft.sampled:
            draft.edited = number in self._replacements.last
        elif number in self._replacements.earlier:
            return Notice()  # sent again, it would drop the targets found in the later row
        return draft

    @cached_property
    def _replacements(self) -> _Replacements:
        """Sorted on disk, to keep the memory constant."""
        items = read_items(InputFile(self._file.path, self._file.options))
        rows = (
            (number, item.id, datasets.row_checksum(item))
            for number, item in enumerate(items, 1)
            if isinstance(item, Draft)
        )
        with closing(sqlite3.connect("")) as db:
            db.execute("CREATE TABLE rows (number, id, content)")
            with suppress(InvalidInputError):  # reported once the rows before it have been sent
                db.executemany("INSERT INTO rows VALUES (?, ?, ?)", rows)
            pairs = db.execute(
                "SELECT number, last FROM rows JOIN"
                " (SELECT id, max(number) AS last, content AS final FROM rows GROUP BY id"
                " HAVING count(*) > 1) USING (id) WHERE content != final"
            ).fetchall()
        return _Replacements({number for number, _ in pairs}, {last for _, last in pairs})

    def _targets(self) -> str:
        entries = self._watch.current().entries
        matching = [
            replace(entry, sensitivity=None, muted=False, webhook=None)
            for _, entry in sorted(entries.items())
        ]
        return datasets.digest(msgspec.json.encode(matching))


def _kept_stamps(cursor: FileCursor) -> list[tuple[int, datetime]]:
    """Those that date a row. Past the limit, the two closest in time become one."""
    stamps = [each for each in cursor.later_stamps if each[0] < cursor.sampled]
    if len(stamps) > _MAX_STAMPS:
        del stamps[min(range(1, len(stamps)), key=lambda at: stamps[at][1] - stamps[at - 1][1])]
    return stamps


def _likeness(one: tuple[int, ...], other: tuple[int, ...]) -> float:
    """The share of the shorter opening that is also in the other."""
    return len(set(one) & set(other)) / max(1, min(len(set(one)), len(set(other))))


def _add(checksum: int, item: Item) -> int:
    """Over what was understood and not the bytes, so that saving a file again changes nothing."""
    if isinstance(item, Draft):
        return zlib.crc32(_pack(_checksummed(item)), checksum)
    return zlib.crc32(b"?" if isinstance(item, BadRow) else _pack(item), checksum)
