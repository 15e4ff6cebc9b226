"""CPU time of ingest on posts that match nothing, beside only parsing them with `json`.

python benchmarks/ingest_speed.py TWEETS.jsonl.gz

The file holds X's payloads, one a line. Its texts are also timed as plain rows, as CSV and as a
Jetstream capture.
"""

import csv
import gzip
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from feelwire_workers.bus.sqlite import SqliteBus
from feelwire_workers.bus.topics import policies
from feelwire_workers.files.opening import InputFile
from feelwire_workers.files.posts import read_items
from feelwire_workers.health import Health
from feelwire_workers.incoming import Draft
from feelwire_workers.logs import configure_logs
from feelwire_workers.loop import run_stages
from feelwire_workers.settings import load_settings
from feelwire_workers.stages.ingest import open_ingest
from feelwire_workers.watch import Watch


def best_seconds(job: Callable[[], None]) -> float:
    def once() -> float:
        began = time.process_time()
        job()
        return time.process_time() - began

    return min(once() for _ in range(3))


def ingest(path: Path, watch: Watch) -> None:
    with TemporaryDirectory() as state:
        settings = load_settings()
        stage = open_ingest(settings, SqliteBus(Path(state), policies(settings)), watch, file=path)
        run_stages([stage], Event(), Health(), until_drained=True)
        assert stage.outcomes["unmatched"]
        assert not stage.outcomes["sent"] + stage.outcomes["invalid"]


def parse(path: Path) -> None:
    with gzip.open(path, "rb") if path.suffix == ".gz" else path.open("rb") as lines:
        for line in lines:
            json.loads(line)


def other_forms(texts: list[str], folder: Path) -> dict[str, Path]:
    def event(number: int, text: str) -> dict[str, object]:
        record = {"text": text, "langs": ["en"], "createdAt": "2027-01-05T12:00:00Z"}
        commit = {"operation": "create", "collection": "app.bsky.feed.post", "record": record}
        commit["rkey"] = str(number)
        return {"did": "did:plc:a", "time_us": 1_799_150_400_000_000, "commit": commit}

    forms = {name: folder / name for name in ("plain rows", "Jetstream", "CSV")}
    numbered = list(enumerate(texts))
    forms["plain rows"].write_text("\n".join(json.dumps({"id": n, "text": t}) for n, t in numbered))
    forms["Jetstream"].write_text("\n".join(json.dumps(event(*post)) for post in numbered))
    with forms["CSV"].open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([("id", "text"), *numbered])
    return forms


def main(tweets: Path) -> None:
    configure_logs("warning")
    texts = [item.text for item in read_items(InputFile(tweets)) if isinstance(item, Draft)]
    watches = [Watch(f"{chr(97 + n % 26)}eqzo{n}" for n in range(size)) for size in (10, 10_000)]
    print(f"{'posts per CPU second':22}{'10 targets':>12}{'10,000':>12}{'json.loads':>12}")
    with TemporaryDirectory() as folder:
        for name, path in ({"X's payloads": tweets} | other_forms(texts, Path(folder))).items():
            jobs = [partial(ingest, path, watch) for watch in watches]
            jobs += [] if name == "CSV" else [partial(parse, path)]
            print(f"{name:22}" + "".join(f"{len(texts) / best_seconds(j):12,.0f}" for j in jobs))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
