"""The `vectors` topic: each version's chunks and then its manifest, and the operator's pin."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from typing import Literal

import msgspec
import structlog

from feelwire.errors import InvalidInputError, ModelError
from feelwire.learning.learned import Learned, checksum
from feelwire.records import Record
from feelwire_workers import metrics
from feelwire_workers.bus.base import POLL_SECONDS, Bus, Message, Outgoing
from feelwire_workers.bus.topics import Topic
from feelwire_workers.dead_letters import UNDECODABLE

CHUNK_BYTES = 900_000
SHIPPED_VERSION = 0
PIN_KEY = "pin"

_KEY = re.compile(r"version:(\d{1,15}):(?:manifest|chunk:\d{1,6})")
_POLL_LIMIT = 8

log = structlog.get_logger()


class Manifest(Record, frozen=True, kw_only=True, tag="vectors"):
    """One version of the learned vectors."""

    version: int
    published_at: datetime
    base: str  # the checksum of the tables that it was learned on
    models: tuple[str, ...]  # the checksums of the models with which it passed the gate
    chunks: tuple[str, ...]  # their checksums, in order
    words: int
    samples: int  # learned from, since the shipped tables
    offset: int  # in `samples`, of the first one that it has not seen
    gate: dict[str, tuple[float, float]]  # each model's macro-F1: as written, and disguised


class Pin(Record, frozen=True, kw_only=True, tag="pin"):
    """Holds every scorer on one version; 0 is the shipped vectors."""

    version: int


class Catalog:
    """What the topic holds, as of the last call to `catch_up`. Chunks stay in the topic."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._reader = bus.reader(Topic.VECTORS)
        self._offsets: dict[int, dict[str, int]] = {}  # of each version's records, by key
        self.manifests: dict[int, Manifest] = {}
        self.pin: int | None = None
        self.changes = 0

    @property
    def last_version(self) -> int:
        """Damaged versions count too, so that no number is given out twice."""
        return max(self._offsets, default=SHIPPED_VERSION)

    def catch_up(self, mode: Literal["wait", "glance"] = "wait") -> None:
        """A glance asks the broker nothing unless a message has already come."""
        if mode == "wait":
            self._reader.wait_for_writers()
        elif not self._take(timeout=0):
            return
        while not self._reader.at_end():
            self._take(POLL_SECONDS)

    def allowed(self) -> list[Manifest]:
        """The versions up to the pin, newest first."""
        versions = [v for v in self.manifests if self.pin is None or v <= self.pin]
        return [self.manifests[version] for version in sorted(versions, reverse=True)]

    def usable(self, suits: Callable[[Manifest], bool]) -> Iterator[tuple[Manifest, Learned]]:
        """The allowed versions that suit and are whole, each loaded when it is asked for."""
        for manifest in filter(suits, self.allowed()):
            if learned := self.load_or_skip(manifest):
                yield manifest, learned

    def load_or_skip(self, manifest: Manifest) -> Learned | None:
        try:
            return self.load(manifest)
        except ModelError as error:
            log.error("skipping a version", version=manifest.version, cause=str(error))
            return None

    def load(self, manifest: Manifest) -> Learned:
        stored = self._offsets.get(manifest.version, {})
        keys = [_chunk_key(manifest.version, index) for index in range(len(manifest.chunks))]
        found = self._read({stored[key] for key in keys if key in stored})
        chunks = [found.get(key) or b"" for key in keys]
        if tuple(map(checksum, chunks)) != manifest.chunks:
            raise ModelError(
                f"version {manifest.version} is damaged: a chunk is missing or fails its checksum"
            )
        return Learned.from_bytes(b"".join(chunks))

    def set_pin(self, version: int | None) -> None:
        """None lifts the pin. A version that is missing or damaged is refused."""
        if version:
            if version not in self.manifests:
                kept = ", ".join(map(str, [SHIPPED_VERSION, *sorted(self.manifests)]))
                raise InvalidInputError(f"there is no version {version}; these are kept: {kept}")
            self.load(self.manifests[version])
        value = None if version is None else msgspec.json.encode(Pin(version=version))
        with closing(self._bus.writer()) as writer:
            writer.send([Outgoing(Topic.VECTORS, PIN_KEY, value)])

    def tombstones(self, keep: int, suits: Callable[[Manifest], bool]) -> list[Outgoing]:
        """For all but the newest `keep`, and those from the pin down to the first usable one."""
        old = sorted(self._offsets, reverse=True)[keep:]
        if self.pin:
            serving = next((each.version for each, _ in self.usable(suits)), SHIPPED_VERSION)
            old = [version for version in old if not serving <= version <= self.pin]
        return [Outgoing(Topic.VECTORS, key, None) for each in old for key in self._offsets[each]]

    def close(self) -> None:
        self._reader.close()

    def _take(self, timeout: float) -> bool:
        messages = self._reader.poll(_POLL_LIMIT, timeout)
        for message in messages:
            try:
                self._note(message)
            except UNDECODABLE as error:
                log.error("skipping a record of `vectors`", key=message.key, cause=str(error))
        self.changes += len(messages)
        return bool(messages)

    def _note(self, message: Message) -> None:
        key, value = message.key or "", message.value
        if key == PIN_KEY:
            self.pin = None if value is None else msgspec.json.decode(value, type=Pin).version
        elif parts := _KEY.fullmatch(key):
            version = int(parts[1])
            stored = self._offsets.setdefault(version, {})
            stored[key] = message.offset
            if value is None:
                del stored[key]
                if not stored:
                    del self._offsets[version]
            if key == _manifest_key(version):
                self.manifests.pop(version, None)
                if value is not None:
                    manifest = msgspec.json.decode(value, type=Manifest)
                    self.manifests[version] = msgspec.structs.replace(manifest, version=version)

    def _read(self, offsets: set[int]) -> dict[str | None, bytes | None]:
        found: dict[str | None, bytes | None] = {}
        if offsets:
            with closing(self._bus.reader(Topic.VECTORS)) as reader:
                position = min(offsets)
                reader.seek(0, position)
                while position <= max(offsets) and not reader.at_end():
                    for message in reader.poll(len(offsets)):
                        position = message.offset + 1
                        if message.offset in offsets:
                            found[message.key] = message.value
        return found


def split(content: bytes) -> list[bytes]:
    return [content[start : start + CHUNK_BYTES] for start in range(0, len(content), CHUNK_BYTES)]


def version_records(manifest: Manifest, chunks: list[bytes]) -> list[Outgoing]:
    version = manifest.version
    return [
        *(Outgoing(Topic.VECTORS, _chunk_key(version, i), chunk) for i, chunk in enumerate(chunks)),
        Outgoing(Topic.VECTORS, _manifest_key(version), msgspec.json.encode(manifest)),
    ]


def show_in_metrics(stage: str, manifest: Manifest | None) -> None:
    metrics.VECTORS_VERSION.labels(stage).set(manifest.version if manifest else SHIPPED_VERSION)
    if manifest:
        metrics.VECTORS_PUBLISHED.labels(stage).set(manifest.published_at.timestamp())
    else:
        metrics.VECTORS_PUBLISHED.remove(stage)


def _manifest_key(version: int) -> str:
    return f"version:{version}:manifest"


def _chunk_key(version: int, index: int) -> str:
    return f"version:{version}:chunk:{index}"
