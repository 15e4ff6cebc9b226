"""Setting aside a record that cannot be used."""

from datetime import UTC, datetime

import msgspec
import structlog

from feelwire.records import DeadLetter
from feelwire_workers import metrics
from feelwire_workers.bus.base import Message, Outgoing
from feelwire_workers.bus.topics import Topic

MAX_KEPT_BYTES = 1_000_000
MAX_REASON_LENGTH = 1_000

UNDECODABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
"""What msgspec raises for bytes that are not the record asked for."""

log = structlog.get_logger()


def dead_letter(
    reason: str,
    origin: str,
    value: bytes | None,
    topic: Topic | None = None,
    key: str | None = None,
) -> Outgoing:
    reason = reason[:MAX_REASON_LENGTH]
    log.warning("setting a record aside", origin=origin, reason=reason)
    letter = DeadLetter(
        reason=reason,
        failed_at=datetime.now(UTC),
        origin=origin,
        topic=topic and topic.value,
        key=key and key[:MAX_REASON_LENGTH],
        value=None if value is None else value[:MAX_KEPT_BYTES].decode(errors="backslashreplace"),
        truncated=len(value or b"") > MAX_KEPT_BYTES,
    )
    return Outgoing(Topic.DEAD_LETTERS, letter.key, msgspec.json.encode(letter))


def reject(message: Message, reason: object) -> Outgoing:
    """The dead letter for a topic's message."""
    origin = f"{message.topic}[{message.partition}]@{message.offset}"
    return dead_letter(str(reason), origin, message.value, message.topic, message.key)


def count_dead_letters(stage: str, number: int) -> None:
    """Call once they are confirmed. With 0, it makes the series exist."""
    metrics.RECORDS.labels(stage, "invalid").inc(number)
    metrics.ERRORS.labels(stage, "invalid").inc(number)
    metrics.DEAD_LETTERS.labels(stage).inc(number)
