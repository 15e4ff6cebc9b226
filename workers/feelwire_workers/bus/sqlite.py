"""The embedded bus: each topic is one partition in a table."""

import sqlite3
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from feelwire.layout import DAY, HOUR
from feelwire_workers.bus.base import POLL_SECONDS, Message, Outgoing
from feelwire_workers.bus.topics import SCORERS, Policy, Topic
from feelwire_workers.database import Database, execute_with_rows
from feelwire_workers.errors import RetryableError

_SCHEMA = """
CREATE TABLE IF NOT EXISTS messages (
    topic TEXT NOT NULL, offset INTEGER NOT NULL, time REAL NOT NULL, key TEXT, value BLOB,
    PRIMARY KEY (topic, offset));
CREATE INDEX IF NOT EXISTS messages_by_key ON messages (topic, key, offset) WHERE key IS NOT NULL;
CREATE INDEX IF NOT EXISTS messages_by_time ON messages (topic, time, offset);
CREATE TABLE IF NOT EXISTS offsets (
    topic TEXT, owner TEXT, offset INTEGER NOT NULL, PRIMARY KEY (topic, owner));
"""
_END = ""  # the owner of a topic's next free offset; the other owners are groups
_NAP_SECONDS = 0.02


class SqliteBus:
    def __init__(self, state: Path, policies: Mapping[Topic, Policy]) -> None:
        self.database = Database(state, _SCHEMA)
        self._policies = policies
        self._next_sweep = 0.0

    def partitions(self, topic: Topic) -> int:
        return 1

    def partition_of(self, topic: Topic, key: str) -> int:
        return 0

    def writer(self, name: str | None = None) -> "_Writer":
        return _Writer(self)

    def reader(self, topic: Topic, group: str | None = None) -> "_Reader":
        return _Reader(self, topic)

    def relay(self, topic: Topic, group: str) -> "_Relay":
        return _Relay(self, topic, group)

    def append(self, db: sqlite3.Connection, messages: Sequence[Outgoing]) -> None:
        now = time.time()
        for topic in {message.topic for message in messages}:
            batch = [message for message in messages if message.topic == topic]
            first = _offset(db, topic, _END)
            execute_with_rows(
                db,
                "INSERT INTO messages {rows}",
                [(topic, i, m.time or now, m.key, m.value) for i, m in enumerate(batch, first)],
            )
            _set_offset(db, topic, _END, first + len(batch))
            if self._policies[topic].compact_after == 0:
                _compact(db, topic, now)
        if now > self._next_sweep:
            self._next_sweep = now + HOUR
            self._sweep(db, now)

    def _sweep(self, db: sqlite3.Connection, now: float) -> None:
        for topic, policy in self._policies.items():
            # A laptop may sleep for weeks: posts stay until they are scored.
            unread = _offset(db, topic, SCORERS if topic == Topic.POSTS else _END)
            if policy.expire_after:
                db.execute(
                    "DELETE FROM messages WHERE topic = ? AND offset < ? AND time < ?",
                    (topic, unread, now - policy.expire_after),
                )
            if policy.compact_after:
                _compact(db, topic, now - policy.compact_after, unread)
            if policy.expire_after is None:
                db.execute(
                    "DELETE FROM messages WHERE topic = ? AND value IS NULL AND time < ?",
                    (topic, now - DAY),
                )


class _Writer:
    def __init__(self, bus: SqliteBus) -> None:
        self._bus = bus

    def open(self) -> None:
        """SQLite leaves no transaction unfinished."""

    def send(self, messages: Sequence[Outgoing]) -> None:
        if messages:
            with self._bus.database.transaction(write=True) as db:
                self._bus.append(db, messages)

    def close(self) -> None:
        """The connection belongs to the bus."""


class _Reader:
    def __init__(self, bus: SqliteBus, topic: Topic) -> None:
        self._bus = bus
        self._topic = topic
        self._next = 0

    def poll(self, limit: int, timeout: float = POLL_SECONDS) -> list[Message]:
        deadline = time.monotonic() + timeout
        while not (rows := self._rows(limit)) and time.monotonic() < deadline:
            time.sleep(_NAP_SECONDS)
        if rows:
            self._next = rows[-1][0] + 1
        return [Message(self._topic, 0, *row) for row in rows]

    def assigned(self) -> set[int]:
        return {0}

    def seek(self, partition: int, offset: int) -> None:
        self._next = offset if offset <= self.end_offset(0) else 0

    def end_offset(self, partition: int) -> int:
        with self._bus.database.transaction() as db:
            return _offset(db, self._topic, _END)

    def lag(self) -> int:
        return self.end_offset(0) - self._next

    def at_end(self) -> bool:
        return not self._rows(1)

    def wait_for_writers(self) -> None:
        """SQLite has one at a time, and it hides nothing."""

    def close(self) -> None:
        """The connection belongs to the bus."""

    def _rows(self, limit: int) -> list[tuple[int, str | None, bytes | None, float]]:
        with self._bus.database.transaction() as db:
            return db.execute(
                "SELECT offset, key, value, time FROM messages"
                " WHERE topic = ? AND offset >= ? ORDER BY offset LIMIT ?",
                (self._topic, self._next, limit),
            ).fetchall()


class _Relay(_Reader):
    def __init__(self, bus: SqliteBus, topic: Topic, group: str) -> None:
        super().__init__(bus, topic)
        self._group = group
        self._batch_start = 0

    def poll(self, limit: int, timeout: float = POLL_SECONDS) -> list[Message]:
        with self._bus.database.transaction() as db:
            self._batch_start = self._next = _offset(db, self._topic, self._group)
        return super().poll(limit, timeout)

    def commit(self, output: Sequence[Outgoing]) -> None:
        with self._bus.database.transaction(write=True) as db:
            if _offset(db, self._topic, self._group) != self._batch_start:
                raise RetryableError("another member of the group has committed this batch")
            _set_offset(db, self._topic, self._group, self._next)
            self._bus.append(db, output)


def _offset(db: sqlite3.Connection, topic: Topic, owner: str) -> int:
    query = "SELECT offset FROM offsets WHERE topic = ? AND owner = ?"
    row = db.execute(query, (topic, owner)).fetchone()
    return int(row[0]) if row else 0


def _set_offset(db: sqlite3.Connection, topic: Topic, owner: str, offset: int) -> None:
    db.execute("INSERT OR REPLACE INTO offsets VALUES (?, ?, ?)", (topic, owner, offset))


def _compact(db: sqlite3.Connection, topic: Topic, before: float, unread: int = 1 << 62) -> None:
    db.execute(
        "DELETE FROM messages AS old WHERE topic = ? AND offset < ? AND time <= ? AND EXISTS"
        " (SELECT 1 FROM messages"
        " WHERE topic = old.topic AND key = old.key AND offset > old.offset)",
        (topic, unread, before),
    )
