"""`feelwire score` on every core, beside the library on every core and the same posts.

Loading the library is not timed, and the command's start-up, timed on one post, is taken off.
That of its further processes is not.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.pipeline.costs import Cost, cost_of
from benchmarks.pipeline.processes import FEELWIRE
from benchmarks.pipeline.stream import TARGETS
from benchmarks.timing import Figure
from benchmarks.tweets import json_lines, library_seconds, mentioning
from feelwire import Analyzer
from feelwire_workers.cpus import available_cpus

POSTS = {"accurate": 12_000, "fast": 680_000}
ROUNDS = {"accurate": 2, "fast": 5}  # one alone varies by two points


def figures(data: Path) -> Iterator[Figure]:
    cores = available_cpus()
    for model, count in POSTS.items():
        texts = mentioning(data, count)
        library = cpu = wall = 0.0
        for _ in range(ROUNDS[model]):
            # Half before and half after, so that a change in the machine's load falls on both.
            library += _library_cost(model, texts[: count // 2], cores)
            start, whole = _command_cost(model, texts[:1]), _command_cost(model, texts)
            library += _library_cost(model, texts[count // 2 :], cores)
            cpu += whole.cpu - start.cpu
            wall += whole.wall - start.wall
        name = f"`score`, {model}, {cores} cores"
        yield Figure(f"{name}: posts a second", ROUNDS[model] * len(texts) / wall)
        yield Figure(f"{name}: cores kept busy", cpu / wall, "{:.2f}")
        yield Figure(f"{name}: share of the library's rate", library / cpu, "{:.0%}", at_least=0.9)
        if model == "fast":
            growth = whole.megabytes / _command_cost(model, texts[: count // 2]).megabytes
            yield Figure(f"{name}: memory for twice the posts", growth, "{:.2f}×", at_most=1.1)


def _library_cost(model: str, texts: Sequence[str], cores: int) -> float:
    """Busy cores slow each other, so the library too gets a process on each."""
    shares = [texts[first::cores] for first in range(cores)]
    with ProcessPoolExecutor(cores, get_context("spawn")) as pool:
        return sum(pool.map(partial(_share_cost, model), shares))


def _share_cost(model: str, texts: Sequence[str]) -> float:
    return library_seconds(Analyzer(model), texts)


def _command_cost(model: str, texts: Sequence[str]) -> Cost:
    with TemporaryDirectory() as folder:
        path = Path(folder, "posts.jsonl")
        path.write_text("\n".join(json_lines(texts)))
        tracked = (f"--track={name}" for name in TARGETS)
        return cost_of(*FEELWIRE, "score", path, "--model", model, *tracked)
