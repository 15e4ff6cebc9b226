"""X's API on loopback, with its documented faults."""

import json
import threading
from collections import deque
from contextlib import suppress
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

TOKEN = "bearer-3f9a1c"
CLOSE, CUT = object(), object()


class FakeX(ThreadingHTTPServer):
    """Each connection plays the next of `scripts`: a refusal's status, or a list of steps.

    A step is a line, raw bytes, a function to call, CLOSE or CUT. After the last, it is silent.
    """

    block_on_close = False

    def __init__(self, clock):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.clock = clock
        self.scripts = deque()
        self.connections = []
        self.rules = []
        self.rule_ids = count(1)
        self.archive = []
        self.searches = []
        self.search_faults = deque()
        self.accounts = {}
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        url, x = urlsplit(self.path), self.server
        query = dict(parse_qsl(url.query))
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            self._answer({"title": "Unauthorized"}, 401)
        elif url.path.endswith("/rules"):
            self._answer({"data": x.rules} if x.rules else {"meta": {"result_count": 0}})
        elif url.path.endswith("/recent"):
            self._search(query)
        elif url.path.endswith("/users/by"):
            names = [name for name in query["usernames"].split(",") if name in x.accounts]
            self._answer({"data": [{"id": x.accounts[name], "username": name} for name in names]})
        else:
            x.connections.append((x.clock(), query))
            with suppress(OSError):
                self._stream(x.scripts.popleft() if x.scripts else [])

    def do_POST(self):
        x = self.server
        change = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        added = change.get("add", [])
        if any("forbidden" in rule["value"] for rule in added):
            self._answer({"errors": [{"title": "UnprocessableEntity"}]})
            return
        gone = change.get("delete", {}).get("ids", [])
        kept = [rule for rule in x.rules if rule["id"] not in gone]
        x.rules = kept + [rule | {"id": str(next(x.rule_ids))} for rule in added]
        self._answer({"meta": {}})

    def _search(self, query):
        x = self.server
        start, end = (_seconds(query[name]) for name in ("start_time", "end_time"))
        x.searches.append(query | {"at": x.clock(), "start": start, "end": end})
        if x.search_faults and (status := x.search_faults.popleft()):
            self._answer({"title": "Fault"}, status)
        elif start < x.clock() - 7 * 86_400 or end > x.clock() - 10 or len(query["query"]) > 512:
            self._answer({"title": "Invalid Request"}, 400)
        else:
            found = [
                post for post in x.archive[::-1] if start <= _seconds(post["created_at"]) < end
            ]
            first = int(query.get("next_token", 0))
            last = first + int(query["max_results"])
            meta = {"next_token": str(last)} if last < len(found) else {}
            self._answer({"meta": meta} | ({"data": found[first:last]} if found else {}))

    def _stream(self, script):
        self.close_connection = True
        if isinstance(script, int):
            issue = {"connection_issue": "TooManyConnections"} if script == 429 else {}
            self._answer({"title": "Refused"} | issue, script)
            return
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for step in script:
            if step is CLOSE:
                self.wfile.write(b"0\r\n\r\n")
            if step is CLOSE or step is CUT:
                return
            if callable(step):
                step()
                continue
            data = step if isinstance(step, bytes) else json.dumps(step).encode() + b"\r\n"
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.server.stopped.wait()

    def _answer(self, value, status=200):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def _seconds(text):
    return datetime.fromisoformat(text).timestamp()
