"""The embedding worker's checkpoint: what it has learned and how far it has read, in one file."""

import hashlib
from pathlib import Path

import msgspec
import structlog

from feelwire.records import Sample
from feelwire.saving import write_atomically
from feelwire_workers.errors import FatalError

FILENAME = "learning.checkpoint"
FORMAT = 1

_DIGEST_BYTES = 32

log = structlog.get_logger()


class _Versioned(msgspec.Struct, kw_only=True):
    format: int = FORMAT


class Checkpoint(_Versioned, kw_only=True):
    base: str  # the checksum of the tables that learning started from
    offset: int = 0  # in `samples`, of the next record to read
    pending: list[Sample] = []  # read, and waiting for their batch to fill
    learner: bytes | None = None
    unoffered: int = 0  # samples read since the last candidate
    waiting_since: float | None = None  # when the first of those was sent
    offer_due: bool = False
    version: int = 0  # the last one published


def save_checkpoint(state: Path, checkpoint: Checkpoint) -> None:
    content = msgspec.msgpack.encode(checkpoint)
    try:
        write_atomically(state / FILENAME, hashlib.sha256(content).digest(), content)
    except OSError as error:
        raise FatalError(f"cannot write the checkpoint in {state}: {error.strerror}") from error


def load_checkpoint(state: Path, base: str) -> Checkpoint | None:
    """None if there is none that fits `base`; the log says why."""
    path = state / FILENAME
    try:
        stored = path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FatalError(f"cannot read {path}: {error.strerror}") from error
    digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    if hashlib.sha256(content).digest() != digest:
        log.error("ignoring a damaged checkpoint", path=str(path))
        return None
    if (found := msgspec.msgpack.decode(content, type=_Versioned).format) > FORMAT:
        raise FatalError(f"{path} has the newer format {found}: upgrade feelwire")
    checkpoint = msgspec.msgpack.decode(content, type=Checkpoint)
    if checkpoint.base != base:
        log.warning("ignoring a checkpoint that started from other vectors", path=str(path))
        return None
    return checkpoint
