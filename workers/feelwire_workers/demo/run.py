"""Sends the demo's stream through the real workers."""

from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from threading import Event

import msgspec

from feelwire_workers.assembly import Assembly
from feelwire_workers.bus.base import Outgoing
from feelwire_workers.bus.topics import Topic
from feelwire_workers.demo.stream import BRANDS, DATASET, read_stream, reposts_of
from feelwire_workers.settings import Settings
from feelwire_workers.stages.ingest import open_ingest


def demo_settings(state: Path, model: str) -> Settings:
    """Built without reading the environment, so that no real server or webhook is touched."""
    return Settings.model_construct(track=BRANDS, state=state, model=model)


def run_demo(settings: Settings, stop: Event) -> Assembly:
    posts = read_stream(datetime.now(UTC))
    path = settings.state / "posts.jsonl"
    rows = [{"id": post.id, "created_at": post.created_at, "text": post.text} for post in posts]
    path.write_bytes(msgspec.json.Encoder().encode_lines(rows))
    parts = Assembly(settings)
    ingest = open_ingest(settings, parts.bus, parts.watch, file=path, dataset=DATASET)
    reposts = [repost for post in posts for repost in reposts_of(post)]
    with closing(parts.bus.writer()) as writer:  # a file of plain rows cannot hold reposts
        writer.send([Outgoing(Topic.POSTS, r.key, msgspec.json.encode(r)) for r in reposts])
    parts.drain_file(ingest, stop)
    return parts
