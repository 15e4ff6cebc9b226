"""The embedded database, which the SQLite bus and store share."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from threading import RLock
from typing import Any

from feelwire_workers.errors import FatalError, RetryableError

FILENAME = "feelwire.sqlite"
FORMAT = 1

_ROWS_A_STATEMENT = 200
# If one connection writes while another checkpoints, SQLite's log never starts again, and grows.
_WRITING = RLock()


class Database:
    """One connection, which threads take turns on."""

    def __init__(self, state: Path, schema: str) -> None:
        self._path = state / FILENAME
        self._lock = RLock()
        with self._translated():
            state.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._connection = sqlite3.connect(
                self._path,
                timeout=30,
                isolation_level=None,
                check_same_thread=False,
                cached_statements=32,
            )
            (found,) = self._connection.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise FatalError(f"{self._path} has the newer format {found}: upgrade feelwire")
            self._connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
                f"PRAGMA cache_size = -16000; {schema}"
            )
            if not found:
                self._connection.execute(f"PRAGMA user_version = {FORMAT}")

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        writing = _WRITING if write else nullcontext()
        with writing, self._lock, self._translated(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield self._connection

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                raise RetryableError(f"{self._path} is busy") from error
            raise FatalError(f"cannot use {self._path}: {error}") from error


def execute_with_rows(
    db: sqlite3.Connection, statement: str, rows: Sequence[Sequence[object]]
) -> list[Any]:
    """Runs a statement with the rows in place of its `{rows}`, and gives what it returns.

    `executemany` would wait for the interpreter's lock after each row, while a model holds it.
    """
    results: list[Any] = []
    for first in range(0, len(rows), _ROWS_A_STATEMENT):
        some = rows[first : first + _ROWS_A_STATEMENT]
        places = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
        results += db.execute(statement.format(rows=f"VALUES {places}"), [*chain(*some)])
    return results


def require_existing(state: Path) -> None:
    """For commands that only make sense on stored data, so that a mistyped folder is noticed."""
    if not (state / FILENAME).is_file():
        raise FatalError(f"{state} holds no feelwire data: run `feelwire up`, or give --state")
