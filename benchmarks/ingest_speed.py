"""Ingest of posts that match nothing, from a file to the embedded bus.

The posts are X's payloads. Their texts are also timed as plain rows, as CSV and as a Jetstream
capture.
"""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Event

from benchmarks.timing import Figure, cpu_seconds
from benchmarks.tweets import UNMENTIONED, json_lines
from feelwire_workers.bus import open_bus
from feelwire_workers.files.opening import InputFile
from feelwire_workers.files.posts import read_items
from feelwire_workers.health import Health
from feelwire_workers.incoming import Draft
from feelwire_workers.logs import configure_logs
from feelwire_workers.loop import run_stages
from feelwire_workers.settings import load_settings
from feelwire_workers.stages.ingest import open_ingest
from feelwire_workers.watch import Watch


def ingest(path: Path, watch: Watch) -> None:
    with TemporaryDirectory() as state:
        settings = load_settings(state=state)
        stage = open_ingest(settings, open_bus(settings), watch, file=path)
        run_stages([stage], Event(), Health(), until_drained=True)
        assert stage.outcomes["unmatched"]
        assert not stage.outcomes["sent"] + stage.outcomes["invalid"]


def other_forms(texts: list[str], folder: Path) -> dict[str, Path]:
    def event(number: int, text: str) -> dict[str, object]:
        record = {"text": text, "langs": ["en"], "createdAt": "2027-01-05T12:00:00Z"}
        commit = {"operation": "create", "collection": "app.bsky.feed.post", "record": record}
        commit["rkey"] = str(number)
        return {"did": "did:plc:a", "time_us": 1_799_150_400_000_000, "commit": commit}

    forms = {name: folder / name for name in ("plain rows", "Jetstream", "CSV")}
    numbered = list(enumerate(texts))
    forms["plain rows"].write_text("\n".join(json_lines(texts)))
    forms["Jetstream"].write_text("\n".join(json.dumps(event(*post)) for post in numbered))
    with forms["CSV"].open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([("id", "text"), *numbered])
    return forms


def figures(data: Path) -> Iterator[Figure]:
    configure_logs("warning")
    tweets, watch = data / "payloads/x_v1_stream.jsonl.gz", Watch(UNMENTIONED)
    texts = [item.text for item in read_items(InputFile(tweets)) if isinstance(item, Draft)]
    with TemporaryDirectory() as folder:
        for form, path in ({"X's payloads": tweets} | other_forms(texts, Path(folder))).items():
            rate = len(texts) / median(cpu_seconds(ingest, path, watch) for _ in range(3))
            name = f"Ingest, no match in 10,000 targets, {form}: posts per CPU second"
            yield Figure(name, rate, at_least=30_000)
