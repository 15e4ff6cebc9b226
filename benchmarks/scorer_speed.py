"""A scorer's CPU time on real Kafka and Redis, beside the library's on the same posts.

python -m benchmarks.scorer_speed DATA [--model accurate] [--posts 20000] [--scorers 1]
"""

import argparse
import json
import tempfile
import time
from itertools import islice
from pathlib import Path

import redis

from benchmarks.pipeline.processes import wait_until
from benchmarks.pipeline.rig import Rig
from deploy.local.services import Kafka, Redis
from feelwire import Analyzer
from feelwire.targets import Matcher
from feelwire.training.datasets import read_rows

# Common words stand in for brands, so that a corpus of ordinary tweets has enough mentions.
TARGETS = ("Twitter", "video", "game", "work", "team", "show", "phone", "school", "music", "movie")
WARM_UP = 1_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="accurate")
    parser.add_argument("--posts", type=int, default=20_000)
    parser.add_argument("--scorers", type=int, default=1)
    options = parser.parse_args()
    matcher = Matcher(TARGETS)
    every = (row["text"] for row in read_rows(options.data, "emoticon/sentiment140"))
    texts = list(islice(filter(matcher.find, every), WARM_UP + options.posts))
    lines = [json.dumps({"id": str(number), "text": text}) for number, text in enumerate(texts)]
    posts = len(texts) - WARM_UP

    analyzer = Analyzer(options.model)
    sum(map(len, analyzer.analyze_many(texts[:WARM_UP], matcher)))
    started = time.process_time()
    sum(map(len, analyzer.analyze_many(texts[WARM_UP:], matcher)))
    library = posts / (time.process_time() - started)

    with (
        tempfile.TemporaryDirectory() as folder,
        Kafka(Path(folder, "kafka")) as kafka,
        Redis(Path(folder, "redis"), "--save", "") as store,
        Rig(Path(folder, "speed"), kafka.address, store.url) as rig,
    ):
        rig.environment |= {"FEELWIRE_MODEL": options.model, "FEELWIRE_THREADS": "1"}
        rig.environment["FEELWIRE_TRACK"] = ",".join(TARGETS)
        for _ in range(options.scorers):
            rig.add_scorer()

        def total(name: str, **labels: str) -> float:
            return sum(scorer.metric(name, **labels) for scorer in rig.scorers)

        def cpu_after(batch: list[str], done: int) -> float:
            rig.append(batch)
            rig.command("ingest", "--file", rig.file, "--metrics-port", 0)
            wait_until(lambda: total("feelwire_records_total", stage="record") == done, "all", 900)
            return total("process_cpu_seconds_total")

        wait_until(lambda: all(scorer.get("/readyz") for scorer in rig.scorers), "the scorers")
        before = cpu_after(lines[:WARM_UP], WARM_UP)
        rate = posts / (cpu_after(lines[WARM_UP:], len(lines)) - before)
        memory = total("process_resident_memory_bytes") / options.scorers / 1e6
        stored = redis.from_url(store.url).info("memory")["used_memory"] / len(lines)
    print(f"{posts:,} posts, the {options.model} model, {options.scorers} scorers")
    print(f"library {library:,.0f} posts per CPU second; scorer {rate:,.0f} ({rate / library:.0%})")
    print(f"a scorer's memory {memory:.0f} MB; Redis {stored:,.0f} bytes a post")


if __name__ == "__main__":
    main()
