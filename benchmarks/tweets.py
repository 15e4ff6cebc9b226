"""Real tweets that mention something, and the library's cost on them."""

import json
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import cycle, islice
from pathlib import Path

from benchmarks.pipeline.stream import TARGETS
from benchmarks.timing import cpu_seconds
from feelwire import Analyzer
from feelwire.training.datasets import read_rows

UNMENTIONED = tuple(f"{chr(97 + number % 26)}eqzo{number}" for number in range(10_000))


def mentioning(data: Path, count: int) -> list[str]:
    """Tweets from 2023, no two equal, each with a target's handle put first."""
    sets = ("unlabelled/emoji2023", "emoticon/emoji2023")
    texts = (row["text"] for name in sets for row in read_rows(data, name))
    distinct = list(dict.fromkeys(islice(texts, count + count // 10)))[:count]
    return [f"@{target} {text}" for target, text in zip(cycle(TARGETS), distinct)]


def json_lines(texts: Iterable[str], first_id: int = 0) -> list[str]:
    return [json.dumps({"id": str(n), "text": text}) for n, text in enumerate(texts, first_id)]


def library_seconds(analyzer: Analyzer, texts: Sequence[str]) -> float:
    return cpu_seconds(deque, analyzer.analyze_many(texts, TARGETS), 0)
