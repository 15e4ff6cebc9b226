"""Scorers on real Kafka and Redis, beside the library on the same posts.

They reach Kafka by TLS, and track 10,000 targets besides those that the posts mention.
"""

import json
import signal
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import redis

from benchmarks.pipeline.rig import Rig, on_new_servers
from benchmarks.pipeline.stream import TARGETS
from benchmarks.timing import Figure
from benchmarks.tweets import UNMENTIONED, json_lines, library_seconds, mentioning
from deploy.local.services import process_status
from deploy.local.waiting import wait_until
from feelwire import Analyzer
from feelwire_workers.cpus import available_cpus

TURN = {"accurate": 3_000, "fast": 25_000}
TURNS = 2
WARM_UP = 1_000


def figures(data: Path) -> Iterator[Figure]:
    for model, turn in TURN.items():
        texts = iter(mentioning(data, 12 * turn))
        with on_new_servers(model) as rig:
            backlogs = _Backlogs(rig, texts)
            rig.add_scorer()
            yield from _one_scorer(model, rig, backlogs)
            if model == "accurate":
                yield from _two_scorers(rig, backlogs)


def _one_scorer(model: str, rig: Rig, backlogs: "_Backlogs") -> Iterator[Figure]:
    analyzer, posts = Analyzer(model), TURNS * TURN[model]
    library_seconds(analyzer, backlogs.clear(WARM_UP))
    library, before = 0.0, backlogs.cpu
    for _ in range(TURNS):
        library += library_seconds(analyzer, backlogs.clear(TURN[model]))
    cpu, name, fast = backlogs.cpu - before, f"A scorer, {model}", model == "fast"
    yield Figure(f"{name}: posts per CPU second", posts / cpu, at_least=8_000 if fast else None)
    share = f"{name}: share of the library's rate"
    yield Figure(share, library / cpu, "{:.0%}", at_least=None if fast else 0.85)
    peak = process_status(rig.scorers[0].process.pid, "VmHWM") * 1024e-6
    yield Figure(f"{name}: peak memory", peak, "{:.0f} MB", at_most=300)
    stored = redis.from_url(rig.redis_url).info("memory")["used_memory"] / (WARM_UP + posts)
    yield Figure(f"{name}: Redis's memory for a post", stored / 1000, "{:.1f} kB")


def _two_scorers(rig: Rig, backlogs: "_Backlogs") -> Iterator[Figure]:
    """By the clock, with Kafka and Redis on the same cores."""

    def joined() -> bool:
        backlogs.clear(100)
        stages = ("score", "record")
        return all(rig.scorers[1].metric("feelwire_records_total", stage=s) for s in stages)

    def costs_a_post() -> tuple[float, float]:
        posts, before = 2 * TURN["accurate"] * len(rig.scorers), backlogs.cpu
        backlogs.clear(posts)
        return backlogs.last_wall / posts, (backlogs.cpu - before) / posts

    wall_of_one, cpu_of_one = costs_a_post()
    rig.add_scorer()
    wait_until(joined, "the second scorer to take its share")
    wall, cpu = costs_a_post()
    cores, name = min(2, available_cpus()), "Two scorers against one"
    yield Figure(f"{name}, on {cores} cores", wall_of_one / wall, "{:.2f}×", at_least=cores * 0.9)
    yield Figure(f"{name}: CPU time for a post", cpu / cpu_of_one, "{:.2f}×")


class _Backlogs:
    """Ingests while the scorers are stopped, so that only their work is timed."""

    def __init__(self, rig: Rig, texts: Iterator[str]) -> None:
        self._rig = rig
        self._texts = texts
        self._sent = 0
        self.cpu = self.last_wall = 0.0
        watchlist = rig.folder / "watchlist.toml"
        watchlist.write_text(f"targets = {json.dumps([*TARGETS, *UNMENTIONED])}")
        rig.environment |= {
            "FEELWIRE_TRACK": "",
            "FEELWIRE_WATCHLIST": str(watchlist),
            "FEELWIRE_KAFKA_SESSION_TIMEOUT_SECONDS": "60",
        }

    def clear(self, count: int) -> Sequence[str]:
        """Has the scorers work off the next texts, and returns those."""
        rig, texts = self._rig, list(islice(self._texts, count))
        rig.file.write_text("\n".join(json_lines(texts, self._sent)))
        self._sent += count
        wait_until(lambda: all(scorer.get("/readyz") for scorer in rig.scorers), "the scorers")
        self.cpu -= rig.metric("process_cpu_seconds_total")
        self._signal(signal.SIGSTOP)
        rig.command("ingest", "--file", rig.file, "--metrics-port", 0)
        self._signal(signal.SIGCONT)
        began = time.monotonic()
        rig.wait_for_recorded(self._sent)
        self.last_wall = time.monotonic() - began
        self.cpu += rig.metric("process_cpu_seconds_total")
        return texts

    def _signal(self, number: int) -> None:
        for scorer in self._rig.scorers:
            scorer.process.send_signal(number)
