"""One process at a time works in a state folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from feelwire_workers.errors import FatalError


class StateInUseError(FatalError):
    pass


@contextmanager
def lock_state(state: Path) -> Iterator[None]:
    """The system frees the lock when its holder dies, so a crash leaves nothing to clean up."""
    lock = FileLock(state / "lock", timeout=0)
    try:
        state.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock.acquire()
    except Timeout:
        raise StateInUseError(
            f"another feelwire is running on {state}: stop it, or give another --state"
        ) from None
    except OSError as error:
        raise FatalError(f"cannot use {state} as the state folder: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()
