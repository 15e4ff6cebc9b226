"""/metrics, /healthz and /readyz."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from threading import Thread

import structlog
from prometheus_client import MetricsHandler

from feelwire_workers.errors import FatalError

STUCK_AFTER = 180.0

log = structlog.get_logger()


class Health:
    """Alive means that every loop is turning, whether or not Kafka and Redis answer."""

    def __init__(self, stuck_after: float = STUCK_AFTER) -> None:
        self._stuck_after = stuck_after
        self._beats: dict[str, tuple[float, bool]] = {}

    @contextmanager
    def watching(self, stage: str) -> Iterator[None]:
        self.beat(stage, ready=False)
        try:
            yield
        finally:
            del self._beats[stage]

    def beat(self, stage: str, *, ready: bool) -> None:
        self._beats[stage] = time.monotonic(), ready

    def stuck(self) -> list[str]:
        oldest = time.monotonic() - self._stuck_after
        return [stage for stage, (beat, _) in self._beats.copy().items() if beat < oldest]

    def unready(self) -> list[str]:
        beats = self._beats.copy()
        return [stage for stage, (_, ready) in beats.items() if not ready] if beats else ["all"]


@contextmanager
def serve_health(health: Health, host: str, port: int) -> Iterator[int]:
    """Answer in the background. Yields the port, which the system picks if `port` is 0."""

    class Handler(MetricsHandler):
        timeout = 10

        def do_GET(self) -> None:
            match self.path.partition("?")[0]:
                case "/metrics":
                    super().do_GET()
                case "/healthz":
                    self._probe("stuck", health.stuck())
                case "/readyz":
                    self._probe("not ready", health.unready())
                case _:
                    self._answer(HTTPStatus.NOT_FOUND, b"try /metrics, /healthz or /readyz\n")

        def _probe(self, fault: str, stages: list[str]) -> None:
            if stages:
                body = f"{fault}: {', '.join(stages)}\n".encode()
                self._answer(HTTPStatus.SERVICE_UNAVAILABLE, body)
            else:
                self._answer(HTTPStatus.OK, b"ok\n")

        def _answer(self, status: HTTPStatus, body: bytes) -> None:
            self.send_response(status)
            self.send_header("Content-Type", "text/plain")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    try:
        server = ThreadingHTTPServer((host, port), Handler)
    except OSError as error:
        raise FatalError(
            f"cannot serve metrics on {host}:{port} ({error.strerror}): "
            "choose another with --metrics-port, or 0 for any free port"
        ) from error
    with server:
        Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        log.info("serving metrics", host=host, port=server.server_port)
        try:
            yield server.server_port
        finally:
            server.shutdown()
