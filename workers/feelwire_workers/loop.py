"""The one loop that every worker runs."""

import random
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from threading import Event
from typing import Protocol

import structlog

from feelwire_workers import metrics
from feelwire_workers.errors import RetryableError
from feelwire_workers.health import Health

FIRST_BACKOFF = 0.1
LONGEST_BACKOFF = 10.0

log = structlog.get_logger()


class Stage(Protocol):
    """One job. It connects inside `step`, so that an outage at start is retried like any other."""

    name: str

    def step(self) -> None:
        """Take a batch, compute, write, and only then commit; wait briefly if there is none.

        After a `RetryableError`, the next step must take up the same work again.
        """

    def drained(self) -> bool:
        """Whether all the input that exists now has been dealt with."""

    def close(self) -> None:
        """Deliver or save what is in hand, and disconnect."""


def run_stages(
    stages: Sequence[Stage], stop: Event, health: Health, *, until_drained: bool = False
) -> None:
    """Run each stage on its own thread until `stop` is set, one fails, or, if asked, all drain.

    List the stages upstream first: one is done only when those before it are.
    """
    done = [Event() for _ in stages]

    def run(index: int) -> None:
        stage = stages[index]

        def finished() -> bool:
            return until_drained and all(e.is_set() for e in done[:index]) and stage.drained()

        with closing(stage), health.watching(stage.name):
            _loop(stage, stop, health, finished)
        done[index].set()

    with ThreadPoolExecutor(len(stages)) as pool:
        futures = [pool.submit(run, index) for index in range(len(stages))]
        if wait(futures, return_when=FIRST_EXCEPTION).not_done:
            stop.set()
    for future in futures:
        future.result()


def _loop(stage: Stage, stop: Event, health: Health, finished: Callable[[], bool]) -> None:
    backoff = FIRST_BACKOFF
    metrics.ERRORS.labels(stage.name, "retryable")  # a series that starts above 0 shows no increase
    while not stop.is_set():
        metrics.LAST_STEP.labels(stage.name).set(time.time())
        try:
            stage.step()
            if finished():
                return
        except RetryableError as error:
            health.beat(stage.name, ready=False)
            metrics.ERRORS.labels(stage.name, "retryable").inc()
            log.warning("retrying", stage=stage.name, cause=str(error), wait_seconds=backoff)
            stop.wait(backoff * random.uniform(0.5, 1))
            backoff = min(backoff * 2, LONGEST_BACKOFF)
        except Exception:
            metrics.ERRORS.labels(stage.name, "fatal").inc()
            raise
        else:
            health.beat(stage.name, ready=True)
            backoff = FIRST_BACKOFF


@contextmanager
def stop_on_signals() -> Iterator[Event]:
    """An event that SIGTERM or SIGINT sets. A second signal ends the process at once."""
    stop = Event()

    def handle(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop.set()

    previous = {number: signal.signal(number, handle) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
