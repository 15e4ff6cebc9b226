"""The embedded database, which the SQLite bus and store share."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import RLock

from feelwire_workers.errors import FatalError, RetryableError

FILENAME = "feelwire.sqlite"
FORMAT = 1


class Database:
    """One connection, which threads take turns on."""

    def __init__(self, state: Path, schema: str) -> None:
        self._path = state / FILENAME
        self._lock = RLock()
        with self._translated():
            state.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._connection = sqlite3.connect(
                self._path, timeout=30, isolation_level=None, check_same_thread=False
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
        with self._lock, self._translated(), self._connection:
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


def require_existing(state: Path) -> None:
    """For commands that only make sense on stored data, so that a mistyped folder is noticed."""
    if not (state / FILENAME).is_file():
        raise FatalError(f"{state} holds no feelwire data: run `feelwire up`, or give --state")
