"""The store's copy of the `alerts` topic, which refills itself like any other shard."""

import time
from collections.abc import Callable

import structlog

from feelwire import alerts
from feelwire.alerts import Alert
from feelwire.layout import DAY, Changes, Position, Value
from feelwire_workers.bus.base import Bus, Message
from feelwire_workers.bus.topics import Topic
from feelwire_workers.dead_letters import UNDECODABLE
from feelwire_workers.errors import RetryableError
from feelwire_workers.store.base import CLEARING, Store

log = structlog.get_logger()


class Mirror:
    def __init__(
        self, bus: Bus, store: Store, retention: int, seen: Callable[[Alert, float], None]
    ) -> None:
        """`seen` is told of each alert and when it was raised, at least once in each process."""
        self._shard = store.shard(alerts.SHARD)
        self._reader = bus.reader(Topic.ALERTS)
        self._retention = retention
        self._seen = seen
        self._offset: int | None = None  # where the store stood after the last catch-up

    def catch_up(self) -> None:
        """Return once the store holds every alert that the topic shows."""
        known, self._offset = self._offset, None
        if self._shard.position().offset == CLEARING:
            self._shard.clear()
        offset = self._shard.position().offset
        if offset != known:
            self._reader.seek(0, 0)  # alerts are few, and storing one again changes nothing
        while not self._reader.at_end():
            if messages := self._reader.poll(1_000):
                found = [(a, int(time.time() - m.time)) for m in messages if (a := self._read(m))]
                changes = alerts.store_alerts(found, self._retention)
                self._apply(offset, messages[-1].offset + 1, changes)
                offset = messages[-1].offset + 1
        self._offset = offset

    def settle(self) -> None:
        """Catch up, also with an alert that has only just been written."""
        self._reader.wait_for_writers()
        self.catch_up()

    def note(self, name: str, content: bytes) -> None:
        """Write something that is only worth keeping while the alerts beside it are there."""
        changes = Changes({name: Value(content, self._retention + DAY)})
        self._apply(self._offset or 0, self._offset or 0, changes)

    def recall(self, name: str) -> bytes | None:
        return self._shard.values([name])[0]

    def close(self) -> None:
        self._reader.close()

    def _apply(self, expected: int, offset: int, changes: Changes) -> None:
        if not self._shard.apply(expected, Position(offset, 1, time.time()), changes):
            raise RetryableError("the stored alerts were emptied, or changed by another scorer")

    def _read(self, message: Message) -> Alert | None:
        try:
            alert = alerts.decode_alert(message.value or b"")
        except UNDECODABLE as error:
            log.warning("skipping what is not an alert", offset=message.offset, cause=str(error))
            return None
        self._seen(alert, message.time)
        return alert
