"""Waiting for something that another process does."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def wait_until(
    attempt: Callable[[], T],
    what: str,
    seconds: float = 120,
    despite: tuple[type[Exception], ...] = (),
    pause: float = 0.2,
) -> T:
    """The first true result. Meanwhile an attempt may raise the errors in `despite`."""
    deadline, cause = time.monotonic() + seconds, ""
    while True:
        try:
            if result := attempt():
                return result
        except despite as error:
            cause = f": {error}"
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}{cause}")
        time.sleep(pause)
