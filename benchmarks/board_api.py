"""The API's answer times over HTTP, and the report's, with a million opinions stored.

    python -m benchmarks.board_api FOLDER [--redis] [--targets 10000] [--length 25000]

The opinions are synthetic, and go through the real ledger: ten targets over thirty days, with
nearly every cause a different phrase. SQLite's folder is filled once, and then reused.
"""

import argparse
import os
import random
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, redirect_stdout
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path

import redis
import requests

from deploy.local import services
from feelwire import alerts
from feelwire.alerts import Alert, RisingReason
from feelwire.layout import DAY, Position
from feelwire.ledger import account_for
from feelwire.records import EMOTIONS, POLARITIES, Opinion, Phrase, Repost, ScoredPost
from feelwire_workers.board import serve_board
from feelwire_workers.demo.stream import read_stream
from feelwire_workers.report import print_report
from feelwire_workers.settings import Settings, load_settings
from feelwire_workers.store import open_store
from feelwire_workers.store.base import Store
from feelwire_workers.viewing import open_view

END = datetime(2027, 1, 1, 13, 35, tzinfo=UTC)
SPAN = timedelta(days=30)
ROUNDS, ALERTS = 10, 20
PERIODS = {"1 h": SPAN / 720, "24 h": SPAN / 30, "7 d": SPAN * 7 / 30, "30 d": SPAN}
REQUESTS = (
    "status",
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
            reached = offset + len(batch)
            changes, _ = account_for(
                batch, shard, offset, int(SPAN.total_seconds()), counted_to=reached
            )
            shard.apply(offset, Position(reached, shards, time.time()), changes)


def raise_alerts(store: Store) -> None:
    """One an hour for the first target, each naming as many posts as an alert can."""
    view = open_view(store)
    keys = (glance.key for glance in view.latest("brand0", view.period(None, None), 39 * ALERTS))
    found = [
        Alert(
            id=str(number),
            target="brand0",
            target_id="brand0",
            trigger="surge",
            start=END - timedelta(hours=number + 0.5),
            end=END - timedelta(hours=number),
            size=100,
            usual=10,
            negative_share=0.9,
            usual_negative_share=0.3,
            emotion="anger",
            reasons=tuple(RisingReason(30, 1, False, tuple(islice(keys, 10))) for _ in range(3)),
            examples=tuple(islice(keys, 9)),
            live=False,
        )
        for number in range(ALERTS)
    ]
    changes = alerts.store_alerts([(alert, 0) for alert in found], DAY)
    store.shard(alerts.SHARD).apply(0, Position(1, 1, time.time()), changes)


def measure(settings: Settings, store: Store, address: str, redis_url: str | None) -> None:
    server = redis.from_url(redis_url) if redis_url else None

    def cpu_seconds() -> float:
        """Of the client, the board and Redis together."""
        used = server.info("cpu") if server else {}
        return time.process_time() + used.get("used_cpu_user", 0) + used.get("used_cpu_sys", 0)

    def timed(job: Callable[[], object], rounds: int) -> str:
        times, spent = [], cpu_seconds()
        for _ in range(rounds):
            started = time.perf_counter()
            job()
            times.append(time.perf_counter() - started)
        cpu = (cpu_seconds() - spent) / rounds
        return f"{1000 * cpu:,.0f} ({1000 * statistics.median(times):,.0f})".rjust(12)

    def ask(request: str, length: timedelta = SPAN) -> None:
        period = {"start": (END - length).isoformat(), "end": END.isoformat()}
        session.get(f"{address}api/v1/{request}", params=period).raise_for_status()

    def report(readable: bool) -> None:
        with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
            print_report(settings, store, readable)

    print(f"{'ms of CPU (median wall time)':52}" + "".join(f"{name:>12}" for name in PERIODS))
    with requests.Session() as session:
        ask("reasons?target=brand9")  # loads the vectors
        for request in REQUESTS:
            cells = (timed(partial(ask, request, length), ROUNDS) for length in PERIODS.values())
            print(f"{request:52}" + "".join(cells), flush=True)
        for name, job in {
            "export.csv": partial(ask, "export.csv"),
            "export.csv, posts": partial(ask, "export.csv?table=posts&target=brand0"),
            "report, as a table": partial(report, True),
            "report, piped": partial(report, False),
        }.items():
            print(f"{name:88}{timed(job, 1)}", flush=True)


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
        raise_alerts(filled)
        measure(settings, filled, stack.enter_context(serve_board(settings, filled)), url)
