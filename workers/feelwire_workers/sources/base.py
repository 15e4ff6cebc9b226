"""What the ingest stage needs of a source."""

from collections.abc import Mapping
from typing import Literal, Protocol, TypeVar

import msgspec
import structlog

from feelwire_workers import metrics
from feelwire_workers.errors import FatalError
from feelwire_workers.sources.inbox import Inbox

log = structlog.get_logger()


class State(msgspec.Struct, frozen=True, kw_only=True):
    """A value of the `state` topic."""

    schema: Literal[1] = 1


S = TypeVar("S", bound=State)


class Source(Protocol):
    name: str
    """Only one process at a time may read a source of this name."""
    origin: str
    """How dead letters refer to it."""

    def run(self, saved: Mapping[str, bytes], inbox: Inbox) -> None:
        """Fill the inbox, on a thread of its own, resuming from the `state` topic's values."""


def load_state(saved: Mapping[str, bytes], key: str, kind: type[S]) -> S | None:
    try:
        return msgspec.json.decode(saved[key], type=kind) if key in saved else None
    except msgspec.DecodeError as error:
        raise FatalError(
            f"the saved state of {key} is damaged, or from a newer feelwire: {error}"
        ) from None


def start_metrics(source: str) -> None:
    """Make the series exist, so that an alert sees their first change."""
    for metric in (metrics.SOURCE_CONNECTED, metrics.SOURCE_RECONNECTS, metrics.SOURCE_GAPS):
        metric.labels(source)


def report_gap(source: str, seconds: float, cause: str) -> None:
    metrics.SOURCE_GAPS.labels(source).inc()
    log.warning("a gap cannot be filled", source=source, seconds=round(seconds), cause=cause)
