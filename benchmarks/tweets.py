"""Real tweets that mention something, and the library's cost on them."""

import json
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import cycle, islice
from pathlib import Path

from benchmarks.timing import cpu_seconds
from feelwire import Analyzer
from feelwire.targets import Matcher
from feelwire.training.datasets import read_rows

# Common words stand in for brands, so that ordinary tweets have enough mentions.
TARGETS = ("Twitter", "video", "game", "work", "team", "show", "phone", "school", "music", "movie")
UNMENTIONED = tuple(f"{chr(97 + number % 26)}eqzo{number}" for number in range(10_000))


def mentioning(data: Path, count: int) -> list[str]:
    """No two are equal, so that nothing gains from remembering reposts."""
    every = (row["text"] for row in read_rows(data, "unlabelled/emoji2023"))
    found = list(islice(filter(Matcher(TARGETS).find, every), count))
    return [f"{text} {number}" for number, text in enumerate(islice(cycle(found), count))]


def json_lines(texts: Iterable[str], first_id: int = 0) -> list[str]:
    return [json.dumps({"id": str(n), "text": text}) for n, text in enumerate(texts, first_id)]


def library_seconds(analyzer: Analyzer, texts: Sequence[str]) -> float:
    return cpu_seconds(deque, analyzer.analyze_many(texts, TARGETS), 0)
