"""The filtered stream: reading it, and reconnecting as X asks."""

from collections.abc import Callable

import structlog

from feelwire_workers import metrics
from feelwire_workers.errors import FatalError
from feelwire_workers.incoming import Draft
from feelwire_workers.payloads.x import SOURCE
from feelwire_workers.sources.inbox import Inbox
from feelwire_workers.sources.x.api import Api, UnavailableError
from feelwire_workers.sources.x.backoff import Backoff
from feelwire_workers.sources.x.intake import Intake
from feelwire_workers.sources.x.journal import Journal

_HEALTHY_SECONDS = 60
_OVERLAP_SECONDS = 15  # posts come out of order, and up to several seconds late
_CAUGHT_UP_SECONDS = 1

log = structlog.get_logger()


class _UnwantedError(Exception):
    """Ends a connection on purpose."""


class Stream:
    def __init__(
        self, api: Api, journal: Journal, intake: Intake, inbox: Inbox, ready: Callable[[], bool]
    ) -> None:
        """`ready` says whether X has any rule of ours."""
        self._api = api
        self._journal = journal
        self._intake = intake
        self._inbox = inbox
        self._ready = ready
        self._connected_at: float | None = None
        self._idle_since = 0.0

    def run(self) -> None:
        backoff = Backoff()
        while True:
            while not self._wanted():
                self._inbox.pause(1)
            self._connected_at = None
            try:
                self._api.stream(self._connected, self._heard)
            except _UnwantedError:
                continue
            except UnavailableError as error:
                if error.status == 400:
                    raise FatalError(f"the stream was refused: {error}") from None
                failure = error
            finally:
                metrics.SOURCE_CONNECTED.labels(SOURCE).set(0)
            self._inbox.pause(0)  # ends here, with no warning, if ingest has stopped
            now = self._inbox.now()
            if now - (self._connected_at or now) >= _HEALTHY_SECONDS:
                backoff, wait = Backoff(), 0.0
            else:
                wait = backoff.after(failure, now)
            log.warning("reconnecting", source=SOURCE, cause=str(failure), wait_seconds=wait)
            self._inbox.pause(wait)
            metrics.SOURCE_RECONNECTS.labels(SOURCE).inc()

    def _wanted(self) -> bool:
        if not self._journal.affords(posts=1):
            self._journal.give_up()
            return False
        return self._ready()

    def _connected(self) -> None:
        self._connected_at = self._idle_since = self._inbox.now()
        self._journal.skip_to(self._connected_at, _OVERLAP_SECONDS)
        metrics.SOURCE_CONNECTED.labels(SOURCE).set(1)
        log.info("connected", source=SOURCE)

    def _heard(self, line: bytes) -> None:
        now = self._inbox.now()
        metrics.SOURCE_LAST_EVENT.labels(SOURCE).set(now)
        if line:
            message, items = self._intake.take(line)
            for error in message.errors or ():
                if not message.data and "disconnect" in str(error).lower():
                    raise UnavailableError(f"X is ending the stream: {str(error)[:300]}", 200)
            for item in items:
                if isinstance(item, Draft) and (time := item.reposted_at or item.created_at):
                    self._journal.cover(min(now, time.timestamp()))
        # A keep-alive that was already waiting may have been sent long ago. One that was waited for
        # is known only to follow the start of the wait, in which the process may have slept.
        elif now - self._idle_since >= _CAUGHT_UP_SECONDS:
            self._journal.cover(self._idle_since)
        if not self._wanted():
            raise _UnwantedError
        self._idle_since = self._inbox.now()
