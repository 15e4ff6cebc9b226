"""Serves the board in the background."""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

from feelwire_workers.errors import FatalError
from feelwire_workers.settings import Settings
from feelwire_workers.store.base import Store

DEFAULT_PORT = 8750


@contextmanager
def serve_board(settings: Settings, store: Store, *, any_port: bool = True) -> Iterator[str]:
    """Yields the board's address. With `any_port`, a free port replaces a default that is taken."""
    # Imported here so that a run which serves no board does not pay for the web framework.
    import uvicorn

    from feelwire_workers.board.access import is_loopback, read_token
    from feelwire_workers.board.app import create_app

    host, port = settings.board.host, settings.board.port
    app = create_app(store, read_token(settings.board, required=not is_loopback(host)))
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        lifespan="off",
        ws="none",
        limit_concurrency=500,
        timeout_graceful_shutdown=3,
    )
    server = uvicorn.Server(config)
    ports = [port] if port is not None else [DEFAULT_PORT, 0] if any_port else [DEFAULT_PORT]
    with _listen(host, ports) as listener:
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        address = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}/"
        thread = Thread(target=server.run, args=([listener],), name="board", daemon=True)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


def _listen(host: str, ports: list[int]) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, ports[0]), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and ports[1:]:
            return _listen(host, ports[1:])
        raise FatalError(
            f"cannot serve the board on {host}:{ports[0]} ({error.strerror}): "
            "choose another address or port, or port 0 for any free one"
        ) from error
    # Otherwise an answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
