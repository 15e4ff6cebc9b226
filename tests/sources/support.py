"""Payloads in the platforms' shapes, and an ingest stage to drive by hand."""

import json
import threading
import time
from collections import Counter
from datetime import UTC, datetime

import msgspec

from feelwire.records import DeadLetter, Post, PostEvent, SampleEvent
from feelwire_workers import metrics
from feelwire_workers.bus.base import latest_values, read_all
from feelwire_workers.bus.topics import Topic
from feelwire_workers.files.opening import InputFile
from feelwire_workers.files.options import FileOptions
from feelwire_workers.files.posts import read_items
from feelwire_workers.sources.inbox import Inbox

NOON = datetime(2027, 1, 5, 12, tzinfo=UTC).timestamp()


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def v1(number, text, **more):
    return {
        "id_str": str(number),
        "text": text,
        "created_at": "Tue Jan 05 13:00:00 +0100 2027",
        "user": {"id_str": "7", "screen_name": "someone"},
        "lang": "en",
    } | more


def v2(number, text, at=NOON, **more):
    return {"id": str(number), "text": text, "created_at": iso(at), "author_id": "7"} | more


def skeet(key, text, at=NOON, operation="create", **record):
    commit = {"operation": operation, "collection": "app.bsky.feed.post", "rkey": str(key)}
    if operation != "delete":
        commit["record"] = {"text": text, "createdAt": iso(at)} | record
    return {"did": "did:plc:someone", "time_us": int(at * 1e6), "kind": "commit", "commit": commit}


def json_lines(rows):
    return "".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows)


def items_of(folder, content, name="posts", **options):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_items(InputFile(path, FileOptions(**options))))


def events(bus):
    return _decoded(bus, Topic.POSTS, PostEvent)


def posts(bus):
    return [event for event in events(bus) if isinstance(event, Post)]


def samples(bus):
    return _decoded(bus, Topic.SAMPLES, SampleEvent)


def dead_letters(bus):
    return _decoded(bus, Topic.DEAD_LETTERS, DeadLetter)


def saved_state(bus, key):
    return json.loads(latest_values(bus, Topic.STATE).get(key, "{}"))


def _decoded(bus, topic, kind):
    return [msgspec.json.decode(message.value, type=kind) for message in read_all(bus, topic)]


def counted(stage="ingest"):
    (family,) = metrics.RECORDS.collect()
    mine = (sample for sample in family.samples if sample.labels["stage"] == stage)
    return Counter({sample.labels["outcome"]: sample.value for sample in mine})


def gaps(source):
    (family,) = metrics.SOURCE_GAPS.collect()
    return sum(sample.value for sample in family.samples if sample.labels["source"] == source)


def step_until(stage, done, seconds=30):
    deadline = time.monotonic() + seconds
    while not done():
        assert time.monotonic() < deadline, "it never happened"
        stage.step()


class HurriedInbox(Inbox):
    """Its clock stands still, except that a pause of the source's first thread is skipped."""

    def __init__(self, time=NOON):
        super().__init__()
        self.time = time
        self.skipping = True
        self._first = None

    def fill(self, read):
        def run():
            self._first = self._first or threading.current_thread()
            read()

        super().fill(run)

    def now(self):
        return self.time

    def pause(self, seconds):
        # Waiting for rules or for tomorrow is done a second at a time, and is not a back-off.
        if self.skipping and seconds != 1 and threading.current_thread() is self._first:
            self.time += seconds
        super().pause(0.002)
