"""Counts what the topics and Redis hold, with none of the recorder's code."""

import json
from collections import Counter
from datetime import datetime
from typing import Any, NamedTuple

import redis

from feelwire_workers.bus.base import Bus, read_all
from feelwire_workers.bus.topics import Topic

_WITHOUT_REPAIR_TIME = {"restores": None}  # which goes by the clock, so no two runs share it


class Audit(NamedTuple):
    posts: dict[str, Any]  # the latest value of each key that has opinions
    counts: Counter[tuple[str, str]]  # what those values and their reposts add up to
    results: int
    results_due: int
    bad_lines: int


def audit_topics(bus: Bus) -> Audit:
    opinions = list(read_all(bus, Topic.OPINIONS))
    latest = {m.key: m.value for m in opinions}
    values = {key or "": json.loads(value) for key, value in latest.items() if value}
    posts = {key: v | _WITHOUT_REPAIR_TIME for key, v in values.items() if v.get("opinions")}
    counts: Counter[tuple[str, str]] = Counter()
    for value in values.values():
        time = int(datetime.fromisoformat(value.get("created_at", "2000-01-01")).timestamp())
        reposted = posts.get(value.get("original"), {})
        fields = [(o, f"reach_{o['polarity']}") for o in reposted.get("opinions", [])]
        fields += [(o, o[of]) for o in value.get("opinions", []) for of in ("polarity", "emotion")]
        counts.update(
            (f"counts:{width}:{time - time % width}:{target}", counted)
            for opinion, field in fields
            for target, counted in ((opinion["target_id"], field), ("", "any"))
            for width in (300, 3_600, 86_400)
        )
    letters = [json.loads(m.value or "") for m in read_all(bus, Topic.DEAD_LETTERS)]
    refused = sum(letter["topic"] == "posts" for letter in letters)
    # Ingest repeats a batch whose confirmation was lost, dead letters included.
    bad_lines = {letter["origin"] for letter in letters if letter["topic"] is None}
    # The stream is X's, whose deletions go to every partition.
    due = sum(
        bus.partitions(Topic.OPINIONS) if b'deletion",' in (m.value or b"") else 1
        for m in read_all(bus, Topic.POSTS)
    )
    return Audit(posts, counts, len(opinions) + refused, due, len(bad_lines))


class Stored(NamedTuple):
    posts: dict[str, Any]
    counts: Counter[tuple[str, str]]
    rankings: dict[bytes, list[tuple[bytes, float]]]


def audit_redis(url: str, prefix: str) -> Stored:
    client = redis.from_url(url)

    def read(pattern: str, *command: object) -> list[tuple[bytes, Any]]:
        keys = sorted(set(client.scan_iter(f"{prefix}:v1:{{[0-9]*}}:{pattern}", count=10_000)))
        pipeline = client.pipeline(transaction=False)
        for key in keys:
            pipeline.execute_command(command[0], key, *command[1:])
        names = (key.removeprefix(prefix.encode()) for key in keys)
        return list(zip(names, pipeline.execute(), strict=True))

    counts: Counter[tuple[str, str]] = Counter()
    for key, amounts in read("counts:*", "HGETALL"):
        name = key.decode().partition("}:")[2]
        amounts.pop(b"since", None)
        counts.update({(name, field.decode()): int(n) for field, n in amounts.items()})
    posts = {
        key.decode().partition(":entry:")[2]: post | _WITHOUT_REPAIR_TIME
        for key, entry in read("entry:*", "GET")
        if (post := json.loads(entry or "{}").get("post")) and post["opinions"]
    }
    return Stored(posts, counts, dict(read("s[ah]*", "ZRANGE", 0, -1, "WITHSCORES")))
