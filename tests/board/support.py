"""Opinions with known answers, and recording them as a scorer would."""

import itertools
import json
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import msgspec

from feelwire.layout import HOUR
from feelwire.periods import moment
from feelwire.records import Deletion, Opinion, Phrase, Repost, ScoredPost
from feelwire_workers.bus import open_bus
from feelwire_workers.bus.base import Outgoing, read_all
from feelwire_workers.bus.topics import Topic
from feelwire_workers.health import Health
from feelwire_workers.loop import run_stages
from feelwire_workers.stages.alert import AlertStage
from feelwire_workers.stages.record import RecordStage
from feelwire_workers.store import open_store
from feelwire_workers.viewing import open_view
from feelwire_workers.watch import Watch

NOON = 1_425_211_200  # 2015-03-01 12:00 UTC
BAGS = ("lost my bag", "my luggage is missing", "lost our bags", "my suitcase is lost")
HOLD = ("on hold for hours", "an hour on hold", "kept me on hold")

_ids = itertools.count()


def scored(time, polarity="negative", cause=None, target="Acme", emotion=None, lead="", **post):
    post = {"source": "x", "id": str(next(_ids)), "created_at": moment(time), **post}
    lead = f"😡 {target} {lead}"
    opinion = Opinion(
        post_id=post["id"],
        source=post["source"],
        created_at=post["created_at"],
        text=f"{lead}{cause or 'hello'} today",
        target=target,
        target_id=target.lower(),
        mentions=((2, 2 + len(target)),),
        polarity=polarity,
        confidence=0.9,
        score=0.0,
        emotion=emotion or {"negative": "anger", "neutral": "none", "positive": "joy"}[polarity],
        cue=None,
        cause=cause and Phrase(cause, len(lead), len(lead) + len(cause)),
        model="test",
    )
    return ScoredPost(opinions=(opinion,), **post)


def reposts(post, times):
    return [
        Repost(source="x", id=str(next(_ids)), original=post.key, created_at=moment(time))
        for time in times
    ]


def ordinary(end, hours=30, target="Acme"):
    """Twelve posts an hour, of which two complain of being on hold."""
    kinds = [("negative", HOLD[0]), *[("neutral", None)] * 3, *[("positive", "kind crew")] * 2]
    times = range(int(end) - hours * HOUR, int(end), 300)
    return [scored(t, *kind, target) for t, kind in zip(times, itertools.cycle(kinds))]


def burst(start, posts=60, seconds=1_200, target="Acme", causes=BAGS):
    return [
        scored(start + index * seconds // posts, "negative", causes[index % len(causes)], target)
        for index in range(posts)
    ]


class Deployment:
    def __init__(self, settings):
        self.settings = settings
        self.bus, self.store = open_bus(settings), open_store(settings)

    @property
    def view(self):
        return open_view(self.store)

    def publish(self, events):
        messages = [
            Outgoing(
                Topic.OPINIONS,
                event.key,
                None if isinstance(event, Deletion) else msgspec.json.encode(event),
                self.bus.partition_of(Topic.OPINIONS, getattr(event, "original", event.key)),
            )
            for event in events
        ]
        with closing(self.bus.writer()) as writer:
            writer.send(messages)

    def stages(self, archive=False, shared=False):
        recorder = RecordStage(self.bus, self.store, self.settings.retention, shared=shared)
        watch = Watch(["Acme"], self.settings.watchlist)
        alerter = AlertStage(self.settings, self.bus, self.store, watch, recorder, archive=archive)
        return [recorder, alerter]

    def record(self, events=(), archive=True):
        self.publish(events)
        run_stages(self.stages(archive), Event(), Health(), until_drained=True)
        return self

    @contextmanager
    def running(self, **options):
        stop = Event()
        thread = Thread(target=run_stages, args=(self.stages(**options), stop, Health()))
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def raised(self):
        return [json.loads(message.value) for message in read_all(self.bus, Topic.ALERTS)]


class Hook(ThreadingHTTPServer):
    """A webhook that answers with each of `statuses`, and then with 200."""

    def __init__(self):
        self.statuses, self.calls = [], []
        super().__init__(("127.0.0.1", 0), _HookHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/secret-path"


class _HookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append((self.path, body))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.end_headers()

    def log_message(self, *_):
        pass
