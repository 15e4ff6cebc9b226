"""What the speed benchmarks share: taking turns, and a figure beside its target."""

import gc
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Figure(NamedTuple):
    name: str
    value: float
    form: str = "{:,.0f}"
    at_least: float | None = None
    at_most: float | None = None

    @property
    def missed(self) -> bool:
        return self.value < (self.at_least or 0) or self.value > (self.at_most or self.value)

    def __str__(self) -> str:
        """A row of a Markdown table."""
        limits = {"at least": self.at_least, "at most": self.at_most}
        target = "".join(f"{w} {self.form.format(n)}" for w, n in limits.items() if n)
        verdict = "missed" if self.missed else "met" if target else ""
        return table_row(self.name, self.form.format(self.value), target, verdict)


def table_row(name: str, value: str, target: str, verdict: str) -> str:
    return f"| {name:72} | {value:>9} | {target:17} | {verdict:7} |"


def cpu_seconds(job: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    job(*arguments)
    return time.process_time() - start


def in_turns(
    jobs: Mapping[str, Callable[[Sequence[T]], object]], batches: Iterable[Sequence[T]]
) -> dict[str, float]:
    """Each job's items per CPU second. Taking turns lets a busy machine slow every job alike."""
    gc.freeze()  # or whichever job sets off a collection pays for scanning the others' objects
    seconds, items = dict.fromkeys(jobs, 0.0), 0
    for batch in batches:
        items += len(batch)
        for name, job in jobs.items():
            seconds[name] += cpu_seconds(job, batch)
    return {name: items / spent for name, spent in seconds.items()}
