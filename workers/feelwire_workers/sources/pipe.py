"""A pipe as a source. It can be read neither ahead nor again, and so has no cursor."""

import os
from collections.abc import Iterator, Mapping
from itertools import chain

from feelwire.records import FileDrained
from feelwire_workers.files.opening import InputFile
from feelwire_workers.files.posts import SOURCE, read_items
from feelwire_workers.incoming import Draft, Item, Notice
from feelwire_workers.recent import Recent
from feelwire_workers.sources import datasets
from feelwire_workers.sources.base import State, load_state
from feelwire_workers.sources.inbox import Checkpoint, Inbox

_MEMORY = 100_000  # rows


class PipeHistory(State, frozen=True, kw_only=True):
    replaced: tuple[int, ...] = ()  # a checksum of each row that a later one with its id replaced


class PipeSource:
    def __init__(self, pipe: InputFile, dataset: str | None = None) -> None:
        self._pipe = pipe
        self._dataset = datasets.given_name(dataset)
        self.name = f"{SOURCE}-{os.urandom(6).hex()}"  # any number may be read at once
        self.origin = pipe.name

    def run(self, saved: Mapping[str, bytes], inbox: Inbox) -> None:
        name, items = self._dataset, read_items(self._pipe)
        for item in items:
            if isinstance(item, Draft):
                name = name or datasets.derived_name(item)
                _send(chain([item], items), name, saved, inbox)
                break
            inbox.put((item,))
        inbox.put([FileDrained(source=name or SOURCE)])


def _send(items: Iterator[Item], name: str, saved: Mapping[str, bytes], inbox: Inbox) -> None:
    """A row that was replaced the last time waits for the end, in case it is replaced again.

    Sent at once, it would drop the targets that earlier loads found in the later row.
    """
    key = f"pipe-{name}"
    expected = set((load_state(saved, key, PipeHistory) or PipeHistory()).replaced)
    replaced: set[int] = set()
    latest: Recent[str, int] = Recent(_MEMORY)
    waiting: dict[str, Draft] = {}
    for item in items:
        if isinstance(item, Draft) and item.source == SOURCE:
            datasets.scope(item, name)
            content, before = datasets.row_checksum(item), latest.get(item.id)
            latest[item.id] = content
            if before is not None and before != content and len(replaced) < _MEMORY:
                replaced.add(before)
            if waiting.pop(item.id, None):
                inbox.put((Notice(),))
            if content in expected:
                waiting[item.id] = item
                continue
        inbox.put((item,))
    for draft in waiting.values():
        inbox.put((draft,))
    if replaced:
        history = PipeHistory(replaced=(*replaced, *expected - replaced)[:_MEMORY])
        inbox.put((), Checkpoint(key, history))
