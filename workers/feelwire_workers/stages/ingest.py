"""Turns a source into `posts` and `samples`, with its cursor in the same transaction."""

import time
from collections import Counter
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import msgspec
import structlog

from feelwire.errors import InvalidInputError
from feelwire.records import Sample
from feelwire_workers import metrics
from feelwire_workers.bus.base import POLL_SECONDS, Bus, Outgoing, latest_values
from feelwire_workers.bus.topics import Topic
from feelwire_workers.dead_letters import count_dead_letters, dead_letter
from feelwire_workers.errors import FatalError, RetryableError
from feelwire_workers.files.opening import InputFile
from feelwire_workers.settings import Settings
from feelwire_workers.sources.base import Source
from feelwire_workers.sources.file import FileSource
from feelwire_workers.sources.inbox import Checkpoint, Delivery, Inbox
from feelwire_workers.sources.pipe import PipeSource
from feelwire_workers.sources.selection import OUTCOMES, Selection, Selector
from feelwire_workers.watch import Watch

LINGER_SECONDS = 0.05
CURSOR_SECONDS = 1.0
"""How long a cursor may wait for a post to be saved with."""

_encode = msgspec.json.Encoder().encode

log = structlog.get_logger()


def open_ingest(
    settings: Settings,
    bus: Bus,
    watch: Watch,
    *,
    source: str | None = None,
    file: InputFile | Path | None = None,
    dataset: str | None = None,
) -> "IngestStage":
    """The stage for a file, or else for a live source: "bluesky", the default, or "x"."""
    if not watch.current().entries and not settings.watchlist:
        raise InvalidInputError("nothing is tracked: give --track NAME or --watchlist FILE")
    opened: Source
    if file is not None:
        if source not in (None, "file"):
            raise InvalidInputError("give --file or --source, not both")
        file = file if isinstance(file, InputFile) else InputFile(file)
        if file.rereadable:
            opened = FileSource(file, watch, settings.retention, dataset)
        else:
            opened = PipeSource(file, dataset)
    elif source == "x":
        from feelwire_workers.sources.x.source import XSource

        opened = XSource(settings.x, watch)
    elif source in (None, "bluesky"):
        from feelwire_workers.sources.bluesky import BlueskySource

        opened = BlueskySource(settings.bluesky, watch)
    else:
        raise InvalidInputError(f"there is no live source {source!r}: give bluesky, x or a --file")
    return IngestStage(bus, opened, watch)


class IngestStage:
    name = "ingest"

    def __init__(self, bus: Bus, source: Source, watch: Watch, inbox: Inbox | None = None) -> None:
        self._bus = bus
        self._source = source
        self._watch = watch
        self._inbox = inbox or Inbox()
        self._writer = bus.writer(source.name)
        self._selector = Selector()
        self._started = self._ended = False
        self._unsent: list[Outgoing] = []
        self._uncounted: list[Selection] = []
        self._checkpoint: Checkpoint | None = None
        self._cursor_due = 0.0
        self._own_cursors: set[bytes] = set()  # those that it began from, or may have saved
        self._in_doubt = False
        self.outcomes: Counter[str] = Counter()
        """What has become of this run's rows."""
        count_dead_letters(self.name, 0)
        for outcome in OUTCOMES:
            metrics.RECORDS.labels(self.name, outcome)

    def step(self) -> None:
        if not self._started:
            self._writer.open()  # first, or an earlier process could still move the cursor
            saved = latest_values(self._bus, Topic.STATE)
            self._own_cursors = set(saved.values())
            self._inbox.fill(partial(self._source.run, saved, self._inbox))
            self._started = True
        if self._ended:
            time.sleep(POLL_SECONDS)
        elif not self._uncounted:  # otherwise, the last send failed
            delivery = self._inbox.take(LINGER_SECONDS)
            if delivery is None:
                self._ended = True
                log.info("read to the end", source=self._source.origin, **self.outcomes)
            else:
                self._prepare(delivery)
        self._send(at_once=self._ended)

    def drained(self) -> bool:
        return self._ended and not self._unsent and not self._checkpoint

    def close(self) -> None:
        try:
            self._prepare(self._inbox.close())
            self._send(at_once=True)
        except RetryableError as error:
            log.warning("stopping with posts unsent; the cursor is before them", cause=str(error))
        finally:
            self._writer.close()

    def _prepare(self, delivery: Delivery) -> None:
        chosen = self._selector.select(delivery.items, self._watch.current(), datetime.now(UTC))
        origin = self._source.origin
        self._unsent += [Outgoing(Topic.POSTS, post.key, _encode(post)) for post in chosen.posts]
        self._unsent += [Outgoing(Topic.SAMPLES, None, _encode(s)) for s in chosen.samples]
        self._unsent += [
            dead_letter(
                row.reason,
                f"{origin} line {row.line}" if row.line else origin,
                row.raw.encode(errors="backslashreplace"),
            )
            for row in chosen.bad_rows
        ]
        self._uncounted.append(chosen)
        self._checkpoint = delivery.checkpoint or self._checkpoint

    def _send(self, *, at_once: bool) -> None:
        saved = self._checkpoint
        cursor_due = saved and (at_once or saved.urgent or time.monotonic() >= self._cursor_due)
        if self._unsent or cursor_due:
            with metrics.BATCH_SECONDS.labels(self.name).time():
                if saved:
                    self._send_with_cursor(saved.key, _encode(saved.state))
                else:
                    self._writer.send(self._unsent)
            self._unsent, self._checkpoint = [], None
            self._cursor_due = time.monotonic() + CURSOR_SECONDS
        while self._uncounted:
            self._count(self._uncounted.pop())

    def _send_with_cursor(self, key: str, cursor: bytes) -> None:
        """A send also fails when another ingest takes over. Both must not spend the budget."""
        if self._in_doubt:
            self._writer.open()
            found = latest_values(self._bus, Topic.STATE).get(key)
            if found and found not in self._own_cursors:
                raise FatalError(f"another ingest is reading {self._source.origin}: run only one")
        self._own_cursors.add(cursor)
        self._in_doubt = True
        self._writer.send([*self._unsent, Outgoing(Topic.STATE, key, cursor)])
        self._own_cursors, self._in_doubt = {cursor}, False

    def _count(self, chosen: Selection) -> None:
        self.outcomes += chosen.outcomes + Counter(invalid=len(chosen.bad_rows))
        count_dead_letters(self.name, len(chosen.bad_rows))
        for outcome, number in chosen.outcomes.items():
            metrics.RECORDS.labels(self.name, outcome).inc(number)
        labels = Counter(sample.label for sample in chosen.samples if isinstance(sample, Sample))
        for label, number in labels.items():
            metrics.SAMPLES.labels(label).inc(number)
