"""How long-running training tells its caller where it has got to."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

Step = TypeVar("Step")


class Progress(Protocol):
    def __call__(self, task: str, steps: Sequence[Step], /) -> Iterable[Step]:
        """Gives back `steps`, and may show how many have been taken."""


def silent(task: str, steps: Sequence[Step], /) -> Iterable[Step]:
    return steps
