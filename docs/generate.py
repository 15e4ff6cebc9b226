"""Writes the parts of the manual that come from the code: `python -m docs.generate`."""

import json
from collections.abc import Iterator
from pathlib import Path

import msgspec
from pydantic import BaseModel

from feelwire.alerts import Alert
from feelwire.records import DeadLetter, OpinionEvent, PostEvent, SampleEvent
from feelwire_workers.alerting.webhook import Finished
from feelwire_workers.bus.topics import Topic
from feelwire_workers.settings import Settings
from feelwire_workers.sources.bluesky import BlueskyCursor
from feelwire_workers.sources.file import FileCursor
from feelwire_workers.sources.pipe import PipeHistory
from feelwire_workers.sources.x.journal import XState
from feelwire_workers.vector_topic import Manifest, Pin

DOCS = Path(__file__).parent
MARKER = "<!-- The rest is written by docs/generate.py. -->\n"

RECORD_TYPES = {
    Topic.POSTS: PostEvent,
    Topic.OPINIONS: OpinionEvent,
    Topic.SAMPLES: SampleEvent,
    Topic.VECTORS: Manifest | Pin,
    Topic.ALERTS: Alert,
    Topic.DEAD_LETTERS: DeadLetter,
    "state-file": FileCursor,
    "state-pipe": PipeHistory,
    "state-x": XState,
    "state-bluesky": BlueskyCursor,
    "state-webhooks": Finished,
}


def settings_rows(model: type[BaseModel], table: str = "") -> Iterator[str]:
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from settings_rows(type(field.default), f"{name}.")
        else:
            unset = field.default in (None, "", ())
            default = "" if unset else f"`{json.dumps(field.default, default=str)}`"
            yield f"| `{table}{name}` | {default} | {field.description} |\n"


def generated() -> dict[Path, str]:
    page = DOCS / "configuration.md"
    heading = "\n| Setting | Default | Meaning |\n|---|---|---|\n"
    opening = page.read_text(encoding="utf-8").partition(MARKER)[0]
    files = {page: opening + MARKER + heading + "".join(settings_rows(Settings))}
    for name, kind in RECORD_TYPES.items():
        draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
        schema = json.dumps(draft | msgspec.json.schema(kind), indent=1)
        files[DOCS / "schemas" / f"{name}.json"] = schema + "\n"
    return files


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content, encoding="utf-8")
