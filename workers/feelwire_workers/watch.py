"""The current watchlist, reloaded when its file changes."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from threading import Lock

import structlog

from feelwire.errors import InvalidInputError
from feelwire.watchlist import Watchlist
from feelwire_workers import metrics
from feelwire_workers.files.watchlists import read_watchlist

CHECK_SECONDS = 0.5

log = structlog.get_logger()


class Watch:
    """Any thread may ask. A broken file fails at start; later, the last good list stays."""

    def __init__(
        self,
        track: Iterable[str] = (),
        path: Path | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._track = tuple(track)
        self._path = path
        self._clock = clock
        self._checking = Lock()
        self._next_check = 0.0
        self._read = self._seen = self._signature()
        self._watchlist = read_watchlist(path, self._track)
        for outcome in ("loaded", "refused"):
            metrics.WATCHLIST_RELOADS.labels(outcome)

    def current(self) -> Watchlist:
        """The same object until the file changes."""
        if self._path and self._clock() >= self._next_check and self._checking.acquire(False):
            try:
                self._next_check = self._clock() + CHECK_SECONDS
                self._check()
            finally:
                self._checking.release()
        return self._watchlist

    def _check(self) -> None:
        before, self._seen = self._seen, self._signature()
        # Half a file can be valid TOML, so one that is still changing is left until it rests.
        if self._seen == self._read or self._seen != before:
            return
        self._read = self._seen
        try:
            self._watchlist = read_watchlist(self._path, self._track)
        except InvalidInputError as error:
            metrics.WATCHLIST_RELOADS.labels("refused").inc()
            log.error("keeping the last good watchlist", cause=str(error))
        else:
            metrics.WATCHLIST_RELOADS.labels("loaded").inc()
            log.info("reloaded the watchlist", targets=len(self._watchlist.entries))

    def _signature(self) -> tuple[int, ...] | None:
        """Follows links, since Kubernetes updates a ConfigMap by swapping one."""
        try:
            status = self._path.stat() if self._path else None
        except OSError:
            return None
        return status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
