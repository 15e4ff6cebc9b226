"""Judging batches of posts on every core, in order."""

import multiprocessing
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from itertools import chain, islice
from threading import Thread

import msgspec

from feelwire.analyzer import Analyzer
from feelwire.models.base import Model, Question, Verdict
from feelwire.records import Post
from feelwire_workers.errors import FatalError
from feelwire_workers.files.writers import Encode
from feelwire_workers.tuning import tune_process

ALONE_SECONDS = 1.0
"""More processes are started only after this much work, so that a small file never waits."""

_QUEUED = 2  # batches for each helper
_HELD_BACK = 16  # judged batches that wait for an earlier one
_REMEMBERED = 30_000  # texts

_unpack = msgspec.msgpack.Decoder(list[Post]).decode

_worker: "_Judge"


def judge_batches(
    batches: Iterable[list[Post]], load: Callable[[], Model], encode: Encode, cores: int
) -> Generator[bytes, None, None]:
    """The encoded opinions. An empty batch marks a lull: all that is in hand comes out.

    `load` is called in each process.
    """
    batches = iter(batches)
    start = partial(_Judge, load, encode)
    judge = start()
    worked = 0.0
    for batch in batches:
        if batch and cores > 1 and worked >= ALONE_SECONDS:
            yield from _with_helpers(chain([batch], batches), judge, start, cores - 1)
            return
        began = time.perf_counter()
        lines = judge(batch)
        worked += time.perf_counter() - began
        yield lines


def _with_helpers(
    batches: Iterable[list[Post]], judge: "_Judge", start: Callable[[], "_Judge"], helpers: int
) -> Iterator[bytes]:
    """This process reads, and itself judges the batches that the helpers have no room for."""
    spawn = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(helpers, spawn, _start_worker, (start,))
    waiting: deque[Future[bytes]] = deque()
    try:
        for batch in chain(batches, [[]]):
            if batch and sum(not future.done() for future in waiting) < _QUEUED * helpers:
                waiting.append(pool.submit(_work, msgspec.msgpack.encode(batch)))
            elif batch:
                judged: Future[bytes] = Future()
                judged.set_result(judge(batch))
                waiting.append(judged)
            most = _QUEUED * helpers + _HELD_BACK if batch else 0
            while waiting and (len(waiting) > most or waiting[0].done()):
                yield waiting.popleft().result()
    except BrokenProcessPool:
        raise FatalError("a scoring process died; if memory ran out, lower --threads") from None
    except Exception:  # the input failed: what was read before that is still answered
        yield from (future.result() for future in waiting)
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(start: Callable[[], "_Judge"]) -> None:
    global _worker
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_exit_with_parent, daemon=True).start()
    _worker = start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(packed: bytes) -> bytes:
    return _worker(_unpack(packed))


class _Judge:
    def __init__(self, load: Callable[[], Model], encode: Encode) -> None:
        self._analyzer, self._encode = Analyzer(_Remembering(load())), encode

    def __call__(self, posts: list[Post]) -> bytes:
        judged = self._analyzer.judge([(post, post.matches or (None,)) for post in posts])
        return self._encode(chain.from_iterable(judged))


class _Remembering:
    """A model that judges a text once, however often it is reposted."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._verdicts: dict[int, tuple[Verdict, ...]] = {}
        self.name = model.name

    def judge(self, questions: Sequence[Question]) -> list[Verdict]:
        known = self._verdicts
        if len(known) > _REMEMBERED:
            known.clear()
        keys = [hash((text, *targets)) for text, targets in questions]
        new = {key: q for key, q in zip(keys, questions, strict=True) if key not in known}
        verdicts = iter(self._model.judge(list(new.values())) if new else ())
        for key, (_, targets) in new.items():
            known[key] = tuple(islice(verdicts, len(targets)))
        return [verdict for key in keys for verdict in known[key]]
