"""The API's answer times over HTTP, with a million opinions stored.

    python -m benchmarks.board_api FOLDER [--redis] [--targets 10000] [--length 25000]

The opinions are synthetic, and go through the real ledger: ten targets over thirty days, with
nearly every cause a different phrase. SQLite's folder is filled once, and then reused.
"""

import argparse
import random
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import redis
import requests

from deploy.local import services
from feelwire.ledger import account_for
from feelwire.records import EMOTIONS, POLARITIES, Opinion, Phrase, Repost, ScoredPost
from feelwire_workers.board import serve_board
from feelwire_workers.demo.stream import read_stream
from feelwire_workers.settings import load_settings
from feelwire_workers.store import open_store
from feelwire_workers.store.base import Position, Store

END = datetime(2027, 1, 1, 13, 35, tzinfo=UTC)
SPAN = timedelta(days=30)
ROUNDS = 10
REQUESTS = (
    "status",
    "status?names=false",
    "targets",
    "series?target=brand0",
    "series?target=brand0&target=brand1&target=brand2",
    "reasons?target=brand0",
    "posts?target=brand0",
    "posts?target=brand0&polarity=negative&emotion=fear",
    "posts?target=brand0&order=reposts",
    "alerts",
)


def events(posts: int, shard: int, targets: int, length: int) -> Iterator[ScoredPost | Repost]:
    """Two opinions in each post. The first target is in half of them."""
    chance = random.Random(shard)
    texts = [post.text.split() for post in read_stream(END)]
    for number in range(posts):
        cause = " ".join(chance.choice(texts)[1:5] + chance.choice(texts)[-2:])
        post_id, created_at = f"{shard}-{number}", END - SPAN * (1 - number / posts)
        first = 0 if number % 2 else chance.randrange(1, 5)
        opinions = tuple(
            Opinion(
                post_id=post_id,
                source="x",
                created_at=created_at,
                text=f"{cause} {target}".ljust(length, "."),
                target=target,
                target_id=target,
                mentions=((len(cause) + 1, len(cause) + 7),),
                polarity=chance.choice(POLARITIES),
                confidence=0.9,
                score=0.0,
                emotion=chance.choice(EMOTIONS),
                cue=None,
                cause=Phrase(cause, 0, len(cause)),
                model="none",
            )
            for target in (f"brand{first}", f"brand{chance.randrange(5, targets)}")
        )
        yield ScoredPost(source="x", id=post_id, created_at=created_at, opinions=opinions)
        if number % 25 == 1:
            yield Repost(
                source="x", id=f"r{post_id}", original=f"x:{post_id}", created_at=created_at
            )


def fill(store: Store, shards: int, opinions: int, targets: int, length: int) -> None:
    for index in range(shards):
        shard = store.shard(index)
        everything = events(-(-opinions // (2 * shards)), index, targets, length)
        stream = islice(everything, shard.position().offset, None)
        while batch := list(islice(stream, 2_000)):
            offset = shard.position().offset
            changes, _ = account_for(batch, shard, int(SPAN.total_seconds()), first=offset == 0)
            shard.apply(offset, Position(offset + len(batch), shards, time.time()), changes)


def measure(address: str, redis_url: str | None) -> None:
    def cpu_seconds() -> float:
        """Of the client, the board and Redis together."""
        used = server.info("cpu") if server else {}
        return time.process_time() + used.get("used_cpu_user", 0) + used.get("used_cpu_sys", 0)

    server = redis.from_url(redis_url) if redis_url else None
    periods = {
        "1 h": timedelta(hours=1),
        "24 h": timedelta(days=1),
        "7 d": SPAN * 7 / 30,
        "30 d": SPAN,
    }
    print(f"{'ms of CPU (median wall time)':52}" + "".join(f"{name:>12}" for name in periods))
    with requests.Session() as session:
        session.get(
            f"{address}api/v1/reasons?target=brand9"
        ).raise_for_status()  # loads the vectors
        for request in REQUESTS:
            cells = []
            for length in periods.values():
                period = {"start": (END - length).isoformat(), "end": END.isoformat()}
                times, spent = [], cpu_seconds()
                for _ in range(ROUNDS):
                    started = time.perf_counter()
                    session.get(f"{address}api/v1/{request}", params=period).raise_for_status()
                    times.append(time.perf_counter() - started)
                cpu = (cpu_seconds() - spent) / ROUNDS
                cells.append(f"{1000 * cpu:.0f} ({1000 * statistics.median(times):.0f})")
            print(f"{request:52}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--redis", action="store_true", help="six shards on Redis, not SQLite")
    parser.add_argument("--opinions", type=int, default=1_000_000)
    parser.add_argument("--targets", type=int, default=10)
    parser.add_argument("--length", type=int, default=0, help="of each post, at least")
    given = parser.parse_args()
    with ExitStack() as stack:
        url = (
            stack.enter_context(services.Redis(given.folder, "--save", "")).url
            if given.redis
            else None
        )
        settings = load_settings(state=given.folder, redis={"url": url}, board={"port": 0})
        filled = open_store(settings)
        fill(filled, 6 if given.redis else 1, given.opinions, given.targets, given.length)
        measure(stack.enter_context(serve_board(settings, filled)), url)
