"""A process that turns requests into answers, in order.

A pool of the standard library moves its data in threads, 64 kB at a time, and each step takes the
interpreter away from a caller that is also at work.
"""

import multiprocessing
import signal
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

from feelwire_workers.errors import FatalError
from feelwire_workers.tuning import tune_process

Work = Callable[[bytes], bytes]

_BUFFER = 2 << 20  # for requests to wait in; many systems grant less


class Helper:
    def __init__(self, start: Callable[[], Work]) -> None:
        """`start` is called in the new process."""
        ends = socket.socketpair()
        for end in ends:
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER)
        self.roomy = ends[0].getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF) >= _BUFFER
        """Whether several requests can wait without holding up `ask`."""
        self._connection, theirs = (Connection(end.detach()) for end in ends)
        spawn = multiprocessing.get_context("spawn")
        self._process = spawn.Process(target=_serve, args=(start, theirs))
        with theirs:
            self._process.start()

    def ask(self, request: bytes) -> None:
        with _alive():
            self._connection.send_bytes(request)

    def has_answer(self) -> bool:
        return self._connection.poll()

    def answer(self) -> bytes:
        with _alive():
            return self._connection.recv_bytes()

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._connection.close()


@contextmanager
def _alive() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise FatalError("a scoring process died; if memory ran out, lower --threads") from None


def _serve(start: Callable[[], Work], connection: Connection) -> None:
    """It ends with the connection, and so with its parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tune_process()
    work = start()
    # Both would wait for ever if this were sending while the parent sends too.
    with ThreadPoolExecutor(1) as sender, suppress(EOFError, ConnectionError):
        while True:
            sender.submit(connection.send_bytes, work(connection.recv_bytes()))
