"""The bounded buffer between a source's thread and whoever uses its posts."""

import time
from collections.abc import Callable, Iterable
from threading import Condition, Event, Lock, Thread
from typing import NamedTuple

from msgspec import Struct

from feelwire.records import FileDrained
from feelwire_workers.incoming import BadRow, Draft, Item

CAPACITY = 2_400_000
"""In characters, with each item counting 1,000 more: about 2,000 usual posts."""


class ClosedError(Exception):
    """Unwinds a source's thread once nobody is listening."""


class Checkpoint(NamedTuple):
    key: str
    state: Struct
    urgent: bool = False  # it holds money spent, which reading again might not bring back


class Delivery(NamedTuple):
    items: list[Item | FileDrained]
    checkpoint: Checkpoint | None
    """To save together with the items."""
    full: bool


class Inbox:
    def __init__(self) -> None:
        self._lock = Lock()
        self._changed = Condition(self._lock)
        self._closed = Event()
        self._items: list[Item | FileDrained] = []
        self._checkpoint: Checkpoint | None = None
        self._size = 0
        self._ended = False
        self._error: Exception | None = None

    def fill(self, read: Callable[[], None]) -> None:
        """Run `read` in the background. When it returns or fails, the input has ended."""

        def run() -> None:
            error = None
            try:
                read()
            except ClosedError:
                pass
            except Exception as raised:
                error = raised
            with self._lock:
                self._ended, self._error = True, self._error or error
                self._changed.notify_all()

        # A daemon, because a read from a pipe or a socket cannot be interrupted.
        Thread(target=run, name="source", daemon=True).start()

    def put(
        self, items: Iterable[Item | FileDrained], checkpoint: Checkpoint | None = None
    ) -> None:
        """Waits while the inbox is full."""
        with self._lock:
            while self._size >= CAPACITY and not self._closed.is_set():
                self._changed.notify_all()
                self._changed.wait()
            if self._closed.is_set():
                raise ClosedError
            for item in items:
                self._items.append(item)
                self._size += 1000
                if isinstance(item, Draft):
                    self._size += len(item.text)
                elif isinstance(item, BadRow):
                    self._size += len(item.raw)
            self._checkpoint = checkpoint or self._checkpoint

    def now(self) -> float:
        """With `pause`, a source's clock."""
        return time.time()

    def pause(self, seconds: float) -> None:
        if self._closed.wait(seconds):
            raise ClosedError

    def take(self, wait: float) -> Delivery | None:
        """What has come after `wait` seconds, or sooner if it is full; None after the end.

        The source's error is raised once everything before it has been taken.
        """
        with self._lock:
            self._changed.wait_for(lambda: self._size >= CAPACITY or self._ended, wait)
            if self._ended and not self._items and not self._checkpoint:
                if self._error:
                    raise self._error
                return None
            return self._empty()

    def close(self) -> Delivery:
        """Stop the source, and take what is left."""
        with self._lock:
            self._closed.set()
            return self._empty()

    def _empty(self) -> Delivery:
        delivery = Delivery(self._items, self._checkpoint, self._size >= CAPACITY)
        self._items, self._checkpoint, self._size = [], None, 0
        self._changed.notify_all()
        return delivery
