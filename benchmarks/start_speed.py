"""How long a user waits: medians of the time on the clock."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import timeit

from benchmarks.pipeline.costs import cost_of
from benchmarks.pipeline.processes import FEELWIRE
from benchmarks.pipeline.stream import TARGETS
from benchmarks.timing import Figure
from benchmarks.tweets import json_lines, mentioning
from feelwire import Analyzer

RUNS = 5


def figures(data: Path) -> Iterator[Figure]:
    texts = mentioning(data, 200)
    yield _start("`feelwire --help`", 0.2, *FEELWIRE, "--help")
    with TemporaryDirectory() as folder:
        path = Path(folder, "post.jsonl")
        path.write_text(*json_lines(texts[:1]))
        for model in ("accurate", "fast"):
            script = f"import feelwire; feelwire.Analyzer({model!r}).analyze('I like it', ['it'])"
            yield _start(f"First opinion, {model}: the library", 1, sys.executable, "-c", script)
            command = "score", path, "--model", model, *(f"--track={name}" for name in TARGETS)
            yield _start(f"First opinion, {model}: `score`", 1, *FEELWIRE, *command)
            analyze = Analyzer(model).analyze
            seconds = median(timeit(partial(analyze, text, TARGETS), number=1) for text in texts)
            yield Figure(f"One post, {model}", seconds * 1000, "{:.1f} ms", at_most=5)


def _start(name: str, limit: float, *command: object) -> Figure:
    seconds = median(cost_of(*command).wall for _ in range(RUNS))
    return Figure(name, seconds, "{:.2f} s", at_most=limit)
