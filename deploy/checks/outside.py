"""Plays Bluesky, X and a webhook's receiver on loopback, with made-up posts."""

# The tests' fakes have no annotations.
# mypy: allow-untyped-calls

import json
import random
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from queue import SimpleQueue
from threading import Thread

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import ServerConnection, serve

from tests.sources.fake_x import FakeX
from tests.sources.support import skeet, v2

PRAISE = ("Thanks {} for the quick refund", "I love the new {} app", "Great service from {}")
COMPLAINTS = ("Furious that {} lost my bag", "I hate how {} keeps me on hold", "{} was awful")
_WHEN = ("this morning", "last night", "on the way to work", "right before the weekend", "again")
_WHO = ("my sister", "the neighbours", "half the office", "an old friend", "our whole team")
_THEN = ("heard about it", "came along", "asked for the details", "said the same", "saw it too")


class Outside:
    def __init__(self) -> None:
        self.webhook_calls: list[bytes] = []
        self.frames: SimpleQueue[str] = SimpleQueue()
        self._numbers = count(1)
        self._random = random.Random(0)

    def post(self, opening: str, age: float = 0, ending: str = "") -> None:
        """Sends a post of about twenty words through Jetstream."""
        number, now = next(self._numbers), time.time()
        frame = skeet(number, self._text(opening) + ending, now - age, langs=["en"])
        frame |= {"did": f"did:plc:user{number}", "time_us": int(now * 1e6)}
        self.frames.put(json.dumps(frame))

    def mention(self, target: str, age: float = 0, kinds: tuple[str, ...] = PRAISE) -> None:
        self.post(self._random.choice(kinds).format(target), age)

    def sample(self) -> None:
        kinds, emoticon = self._random.choice(((PRAISE, " :)"), (COMPLAINTS, " :(")))
        self.post(self._random.choice(kinds).format("the shop"), ending=emoticon)

    @contextmanager
    def serving(self) -> Iterator[None]:
        calls = self.webhook_calls

        class Receiver(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                calls.append(self.rfile.read(int(self.headers["Content-Length"])))
                self.send_response_only(204)
                self.end_headers()

        with ExitStack() as stack:
            jetstream = stack.enter_context(serve(self._play, "127.0.0.1", 0))
            receiver = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Receiver))
            for server in (jetstream, receiver):
                Thread(target=server.serve_forever, daemon=True).start()
            stack.callback(receiver.shutdown)
            stack.callback(self.frames.put, "")
            x = FakeX(time.time)
            stack.callback(x.stop)
            texts = (self._text(PRAISE[0].format("Acme")) for _ in range(100))
            x.scripts.append([{"data": v2(n, t, time.time())} for n, t in enumerate(texts, 1)])
            self.x_url = x.url
            self.jetstream_url = f"ws://127.0.0.1:{jetstream.socket.getsockname()[1]}/subscribe"
            self.webhook_url = f"http://127.0.0.1:{receiver.server_port}/"
            yield

    def _play(self, connection: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            for frame in iter(self.frames.get, ""):
                connection.send(frame)

    def _text(self, opening: str) -> str:
        when, who, then = map(self._random.choice, (_WHEN, _WHO, _THEN))
        return f"{opening} {when}, and {who} {then} at gate {self._random.randrange(1000)}"
