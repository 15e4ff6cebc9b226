"""What the workers need of a store. Any call may raise `RetryableError`."""

from typing import Protocol

from feelwire.layout import Changes, Position, ShardReader

CLEARING = -1
"""The offset of a shard that is being emptied. Whoever finds it there finishes the job."""


class Shard(ShardReader, Protocol):
    """The data of one partition, written together with its offset. Threads may share one."""

    def apply(self, expected_offset: int, position: Position, changes: Changes) -> bool:
        """Write everything if the shard is still at `expected_offset`, and otherwise nothing."""

    def clear(self) -> None:
        """Empty the shard, safely even while another process is writing it."""


class Store(Protocol):
    def shard(self, name: int | str) -> Shard:
        """The partitions of `opinions` are the shards 0, 1, 2 and so on."""


def opinion_shards(store: Store) -> list[Shard]:
    """Every shard that opinions are recorded in; none before a recorder has started."""
    return [store.shard(index) for index in range(store.shard(0).position().partitions)]
