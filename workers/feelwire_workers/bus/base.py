"""What the workers need of a message bus. Any call may raise `RetryableError`."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple, Protocol

from feelwire_workers.bus.topics import Topic

POLL_SECONDS = 0.2


class Message(NamedTuple):
    topic: Topic
    partition: int
    offset: int
    key: str | None
    value: bytes | None
    time: float


class Outgoing(NamedTuple):
    topic: Topic
    key: str | None
    value: bytes | None  # None is a tombstone
    partition: int | None = None  # by default, from the key
    time: float | None = None  # by default, now


class Writer(Protocol):
    def open(self) -> None:
        """Settle whatever an earlier writer of this name left unfinished. `send` does it too."""

    def send(self, messages: Sequence[Outgoing]) -> None:
        """Return once all are stored. Readers see all of them or none.

        After an error they may still have been stored, all of them.
        """

    def close(self) -> None: ...


class Reader(Protocol):
    """Reads committed messages, from the start unless told otherwise. It saves no offsets."""

    def poll(self, limit: int, timeout: float = POLL_SECONDS) -> list[Message]: ...

    def assigned(self) -> set[int]: ...

    def seek(self, partition: int, offset: int) -> None:
        """An offset that the topic no longer has, or never had, means its start."""

    def end_offset(self, partition: int) -> int:
        """The offset that follows the last committed message."""

    def lag(self) -> int:
        """About how many messages wait, as of the last poll."""

    def at_end(self) -> bool:
        """Whether every committed message of the assigned partitions has been polled."""

    def wait_for_writers(self) -> None:
        """Return once each transaction that is open now has ended, for it hides all that follow.

        To a reader, one may still be open for a moment after its `send` has returned.
        """

    def close(self) -> None: ...


class Relay(Protocol):
    """Turns each message of a topic into output exactly once, shared within a group."""

    def poll(self, limit: int, timeout: float = POLL_SECONDS) -> list[Message]:
        """The next batch. One that was not committed comes again, here or to another member."""

    def commit(self, output: Sequence[Outgoing]) -> None:
        """Store the output and mark the batch as done, both or neither."""

    def lag(self) -> int: ...

    def at_end(self) -> bool: ...

    def close(self) -> None: ...


class Bus(Protocol):
    """Writers, readers and relays connect on first use, and each belongs to one thread."""

    def partitions(self, topic: Topic) -> int: ...

    def partition_of(self, topic: Topic, key: str) -> int: ...

    def writer(self, name: str | None = None) -> Writer:
        """Give a name only where one process at a time has the job."""

    def reader(self, topic: Topic, group: str | None = None) -> Reader:
        """With a group, the partitions are shared among its members."""

    def relay(self, topic: Topic, group: str) -> Relay: ...


def read_all(bus: Bus, topic: Topic) -> Iterator[Message]:
    """Every message that the topic has now."""
    with closing(bus.reader(topic)) as reader:
        reader.wait_for_writers()
        while not reader.at_end():
            yield from reader.poll(1_000)


def latest_values(bus: Bus, topic: Topic) -> dict[str, bytes]:
    """The latest value of each key that has one."""
    latest = {message.key: message.value for message in read_all(bus, topic)}
    return {key: value for key, value in latest.items() if key and value is not None}
