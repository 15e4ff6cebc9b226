"""A steady load on real Kafka and Redis: delay from ingest to the store, and memory over time.

    python -m benchmarks.soak [--minutes 20] [--load 0.7] [--model fast]

It first measures the pipeline's capacity, and then feeds that share of it to `ingest --file -`.
"""

import argparse
import json
import time
from collections.abc import Iterator
from itertools import count, islice

from benchmarks.pipeline.processes import Worker
from benchmarks.pipeline.rig import on_new_servers
from benchmarks.pipeline.stream import TARGETS, Stream

TICK_SECONDS = 0.02
CAPACITY_SECONDS = 15
CHUNK = 2_000  # posts sent at once while the capacity is measured


def lines() -> Iterator[bytes]:
    texts = list(Stream(20_000, seed=1).surviving_texts().values())
    for number in count():
        text = texts[number % len(texts)].removesuffix(" :)").removesuffix(" :(")
        yield json.dumps({"id": str(number), "text": text}).encode() + b"\n"


def posts_within(scorer: Worker) -> dict[str, float]:
    name = "feelwire_delivery_seconds_bucket"
    return {le: scorer.metric(name, le=le) for le in ("0.1", "0.25", "0.5", "1.0", "+Inf")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--load", type=float, default=0.7)
    parser.add_argument("--model", default="fast")
    options = parser.parse_args()
    with on_new_servers(options.model) as rig:
        rig.add_scorer()
        (scorer,), ingest = rig.scorers, rig.start("ingest", "--file", "-")
        source, sent = lines(), 0

        def send(number: int) -> None:
            nonlocal sent
            ingest.process.stdin.write(b"".join(islice(source, number)))
            ingest.process.stdin.flush()
            sent += number

        send(CHUNK)
        rig.wait_for_recorded(sent)
        started, warm = time.monotonic(), sent
        while time.monotonic() < started + CAPACITY_SECONDS:
            send(CHUNK) if sent - rig.recorded() < 4 * CHUNK else time.sleep(0.1)
        rig.wait_for_recorded(sent)
        capacity = (sent - warm) / (time.monotonic() - started)
        rate = capacity * options.load
        print(f"capacity {capacity:,.0f} posts/s with {len(TARGETS)} targets; sending {rate:,.0f}")

        before, started, earlier, minute = posts_within(scorer), time.monotonic(), sent, 0
        while (elapsed := time.monotonic() - started) < options.minutes * 60:
            send(int(elapsed * rate) - (sent - earlier))
            if elapsed // 60 >= minute:
                minute += 1
                sizes = [w.metric("process_resident_memory_bytes") / 1e6 for w in (ingest, scorer)]
                print(f"minute {minute}: ingest {sizes[0]:.0f} MB, scorer {sizes[1]:.0f} MB")
            time.sleep(TICK_SECONDS)
        rig.wait_for_recorded(sent)
        within = {le: total - before[le] for le, total in posts_within(scorer).items()}
        total = within.pop("+Inf")
        print(f"{total:,.0f} posts;", *(f"{n / total:.2%} in {le} s;" for le, n in within.items()))


if __name__ == "__main__":
    main()
