"""The embedded store, with the same values, counters and rankings as on Redis."""

import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from feelwire.layout import SINCE, SUCCESSION, Changes, Counters, Position, Ranking, sum_counters
from feelwire_workers.database import Database, execute_with_rows

_SCHEMA = """
CREATE TABLE IF NOT EXISTS positions (
    shard TEXT PRIMARY KEY, offset INTEGER, partitions INTEGER, checked_at REAL);
CREATE TABLE IF NOT EXISTS names (
    id INTEGER PRIMARY KEY, shard TEXT NOT NULL, name TEXT NOT NULL, expires REAL NOT NULL,
    content BLOB, UNIQUE (shard, name));
CREATE INDEX IF NOT EXISTS names_by_expiry ON names (expires);
CREATE TABLE IF NOT EXISTS members (
    ranking INTEGER, member BLOB, score INTEGER NOT NULL,
    PRIMARY KEY (ranking, member)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS members_by_score ON members (ranking, score);
CREATE TRIGGER IF NOT EXISTS drop_members AFTER DELETE ON names
    BEGIN DELETE FROM members WHERE ranking = old.id; END;
"""
# By whether a write renews it.
_EXPIRY = {True: "max(expires, excluded.expires)", False: "min(expires, excluded.expires)"}
_decode_counters = msgspec.json.Decoder(dict[str, int]).decode

_Change = TypeVar("_Change", Counters, Ranking)


class _Row(NamedTuple):
    name: str
    id: int
    content: bytes
    expires: float


class SqliteStore:
    def __init__(self, state: Path) -> None:
        self._database = Database(state, _SCHEMA)

    def shard(self, name: int | str) -> "_Shard":
        return _Shard(self._database, str(name))


class _Shard:
    def __init__(self, database: Database, name: str) -> None:
        self._database = database
        self._name = name

    def values(self, names: Sequence[str]) -> list[bytes | None]:
        with self._database.transaction() as db:
            return self._values(db, names)

    def totals(self, groups: Sequence[Sequence[str]]) -> list[dict[str, int]]:
        with self._database.transaction() as db:
            found = self._lines(db, [name for group in groups for name in group])
        totals: list[dict[str, int]] = [
            sum_counters(_decode_counters(found[n][0].content) for n in group if n in found)
            for group in groups
        ]
        for total in totals:
            total.pop(SINCE, None)
        return totals

    def rankings(self, names: Sequence[str], limit: int) -> list[list[tuple[bytes, int]]]:
        query = "SELECT member, score FROM members WHERE ranking = ? ORDER BY score, member LIMIT ?"
        with self._database.transaction() as db:
            found = self._lines(db, names)
            return [
                db.execute(query, (found[name][0].id, limit)).fetchall() if name in found else []
                for name in names
            ]

    def position(self) -> Position:
        query = "SELECT offset, partitions, checked_at FROM positions WHERE shard = ?"
        with self._database.transaction() as db:
            return Position(*db.execute(query, (self._name,)).fetchone() or ())

    def apply(self, expected_offset: int, position: Position, changes: Changes) -> bool:
        now = time.time()
        with self._database.transaction(write=True) as db:
            row = db.execute("SELECT offset FROM positions WHERE shard = ?", (self._name,))
            if (row.fetchone() or (0,))[0] != expected_offset:
                return False
            if self._values(db, list(changes.expected)) != list(changes.expected.values()):
                return False
            db.execute("REPLACE INTO positions VALUES (?, ?, ?, ?)", (self._name, *position))
            db.execute("DELETE FROM names WHERE expires < ?", (now,))
            values = [(self._name, n, now + v.life, v.content) for n, v in changes.values.items()]
            _write(db, values, renew=True)
            counters = self._with_successors(db, changes.counters, expected_offset, now)
            self._count(db, counters, expected_offset, now)
            self._rank(db, self._with_successors(db, changes.rankings, expected_offset, now), now)
            return True

    def clear(self) -> None:
        with self._database.transaction(write=True) as db:
            db.execute("DELETE FROM names WHERE shard = ?", (self._name,))
            db.execute("DELETE FROM positions WHERE shard = ?", (self._name,))

    def _values(self, db: sqlite3.Connection, names: Sequence[str]) -> list[bytes | None]:
        found = self._find(db, names)
        return [found[name].content if name in found else None for name in names]

    def _find(self, db: sqlite3.Connection, names: Sequence[str]) -> dict[str, _Row]:
        rows = execute_with_rows(
            db,
            "SELECT name, id, content, expires FROM ({rows})"
            " CROSS JOIN names ON shard = column1 AND name = column2",
            [(self._name, name) for name in names],
        )
        now = time.time()
        return {row.name: row for row in map(_Row._make, rows) if row.expires >= now}

    def _lines(self, db: sqlite3.Connection, names: Sequence[str]) -> dict[str, list[_Row]]:
        """What lives of each name and its successors, the oldest first."""
        lines = {name: [row] for name, row in self._find(db, names).items()}
        any_successor = "SELECT 1 FROM names WHERE shard = ? AND name GLOB 'successor:*' LIMIT 1"
        if not db.execute(any_successor, (self._name,)).fetchall():
            return lines
        rows = execute_with_rows(
            db,
            "SELECT column2, name, id, content, expires FROM ({rows}) CROSS JOIN names"
            " ON shard = column1 AND name BETWEEN column3 AND column3 || '~'",
            [(self._name, name, _successors(name)) for name in names],
        )
        now = time.time()
        for name, *row in sorted(rows):
            if row[-1] >= now:
                lines.setdefault(name, []).append(_Row(*row))
        return lines

    def _with_successors(
        self, db: sqlite3.Connection, changes: dict[str, _Change], offset: int, now: float
    ) -> dict[str, _Change]:
        spread = dict(changes)
        for name, line in self._lines(db, [n for n, c in changes.items() if not c.renew]).items():
            change = spread.pop(name)
            spread |= {row.name: change for row in line}
            if line[-1].expires < now + change.life - SUCCESSION:
                spread[f"{_successors(name)}{offset:020}"] = change
        return spread

    def _count(
        self, db: sqlite3.Connection, counters: dict[str, Counters], offset: int, now: float
    ) -> None:
        found = self._find(db, list(counters))
        rows: dict[bool, list[tuple[str, str, float, bytes]]] = {True: [], False: []}
        for name, change in counters.items():
            stored = _decode_counters(found[name].content) if name in found else {SINCE: offset}
            since = stored.pop(SINCE, 0)
            totals = sum_counters([stored, change.amounts])
            taken = sum_counters(each for added, each in change.taken.items() if added >= since)
            kept = {f: total - taken[f] for f, total in totals.items() if total > taken[f]}
            content = msgspec.json.encode(kept | {SINCE: since})
            renew, expires = (change.renew, now + change.life) if kept else (False, 0)
            rows[renew].append((self._name, name, expires, content))
        for renew in rows:
            _write(db, rows[renew], renew=renew)

    def _rank(self, db: sqlite3.Connection, rankings: dict[str, Ranking], now: float) -> None:
        by_id: dict[int, Ranking] = {}
        for renew, expires in _EXPIRY.items():
            ids = execute_with_rows(
                db,
                "INSERT INTO names (shard, name, expires) {rows} ON CONFLICT (shard, name)"
                f" DO UPDATE SET expires = {expires} RETURNING name, id",
                [(self._name, n, now + r.life) for n, r in rankings.items() if r.renew == renew],
            )
            by_id |= {row_id: rankings[name] for name, row_id in ids}
        members = [(i, *scored) for i, r in by_id.items() for scored in r.scores.items()]
        db.executemany(
            "DELETE FROM members WHERE ranking = ? AND member = ?",
            [(row_id, member) for row_id, member, score in members if score is None],
        )
        execute_with_rows(
            db, "REPLACE INTO members {rows}", [m for m in members if m[2] is not None]
        )
        overfull = execute_with_rows(
            db,
            "SELECT * FROM ({rows})"
            " WHERE column2 < (SELECT count(*) FROM members WHERE ranking = column1)",
            [(row_id, ranking.limit) for row_id, ranking in by_id.items()],
        )
        db.executemany(
            "DELETE FROM members WHERE ranking = ?1 AND member IN (SELECT member FROM members"
            " WHERE ranking = ?1 ORDER BY score, member LIMIT -1 OFFSET ?2)",
            overfull,
        )


def _successors(name: str) -> str:
    """How their names begin. With the length, no other name's begin the same."""
    return f"successor:{len(name)}:{name}:"


def _write(db: sqlite3.Connection, rows: Sequence[Sequence[object]], *, renew: bool) -> None:
    execute_with_rows(
        db,
        "INSERT INTO names (shard, name, expires, content) {rows} ON CONFLICT (shard, name)"
        f" DO UPDATE SET content = excluded.content, expires = {_EXPIRY[renew]}",
        rows,
    )
