"""Judging batches of posts on every core, in order."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain

import msgspec

from feelwire.analyzer import Analyzer
from feelwire.errors import InvalidInputError
from feelwire.models.base import Model
from feelwire.records import Post
from feelwire_workers.errors import FatalError
from feelwire_workers.files.helper import Helper, Work
from feelwire_workers.files.remembering import Remembering
from feelwire_workers.files.writers import Encode

ALONE_SECONDS = 1.0
"""More processes are started only after this much work, so that a small file never waits."""

_QUEUED = 2  # batches for each helper
_HELD_BACK = 16  # judged batches that wait for an earlier one

_unpack = msgspec.msgpack.Decoder(list[Post]).decode


def judge_batches(
    batches: Iterable[list[Post]], load: Callable[[], Model], encode: Encode, cores: int
) -> Generator[bytes, None, None]:
    """The encoded opinions. An empty batch marks a lull: all that is in hand comes out.

    `load` is called in each process.
    """
    batches = iter(batches)
    judge = _Judge(load, encode)
    worked = 0.0
    for batch in batches:
        if batch and cores > 1 and worked >= ALONE_SECONDS:
            start = partial(_start_helping, load, encode)
            with ExitStack() as stack:
                helpers = [stack.enter_context(_helper(start)) for _ in range(cores - 1)]
                yield from _with_helpers(chain([batch], batches), judge, helpers)
            return
        began = time.perf_counter()
        lines = judge(batch)
        worked += time.perf_counter() - began
        yield lines


def _helper(start: Callable[[], Work]) -> closing[Helper]:
    try:
        return closing(Helper(start))
    except OSError as error:
        raise FatalError(
            f"cannot start a scoring process: {error.strerror}; lower --threads"
        ) from None


def _with_helpers(
    batches: Iterable[list[Post]], judge: "_Judge", helpers: list[Helper]
) -> Iterator[bytes]:
    """This process reads, and itself judges the batches that the helpers have no room for."""
    waiting: deque[bytes | Helper] = deque()

    def answers(may_wait: int) -> Iterator[bytes]:
        while waiting:
            first = waiting[0]
            if isinstance(first, Helper) and len(waiting) <= may_wait and not first.has_answer():
                return
            waiting.popleft()
            yield first.answer() if isinstance(first, Helper) else first

    try:
        for batch in chain(batches, [[]]):
            helper = min(helpers, key=waiting.count)
            if batch and waiting.count(helper) < _QUEUED:
                helper.ask(msgspec.msgpack.encode(batch))
                waiting.append(helper)
            elif batch:
                waiting.append(judge(batch))
            yield from answers(_QUEUED * len(helpers) + _HELD_BACK if batch else 0)
    except InvalidInputError:  # what was read before the file failed is still answered
        yield from answers(0)
        raise


def _start_helping(load: Callable[[], Model], encode: Encode) -> Work:
    judge = _Judge(load, encode)
    return lambda packed: judge(_unpack(packed))


class _Judge:
    def __init__(self, load: Callable[[], Model], encode: Encode) -> None:
        self._analyzer, self._encode = Analyzer(Remembering(load())), encode

    def __call__(self, posts: list[Post]) -> bytes:
        judged = self._analyzer.judge([(post, post.matches or (None,)) for post in posts])
        return self._encode(chain.from_iterable(judged))
