"""Judging batches of posts on every core, in order."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, islice

import msgspec

from feelwire.analyzer import BATCH_SIZE, Analyzer
from feelwire.errors import InvalidInputError
from feelwire.models.base import Model
from feelwire.records import Post
from feelwire_workers.errors import FatalError
from feelwire_workers.files.helper import Helper, Work
from feelwire_workers.files.remembering import Remembering
from feelwire_workers.files.writers import Encode

ALONE_SECONDS = 0.5
"""More processes are started only after this much work, so that a small file never waits."""

_QUICK_SECONDS = 0.0002  # for a post
_HELD_BACK = 16  # judged batches that wait for an earlier one

_unpack = msgspec.msgpack.Decoder(list[Post]).decode


def judge_batches(
    batches: Iterable[list[Post]], load: Callable[[], Model], encode: Encode, cores: int
) -> Generator[bytes, None, None]:
    """The encoded opinions. An empty batch marks a lull: all that is in hand comes out.

    `load` is called in each process. A batch is emptied once used, so that the next takes its
    memory while that is still in the processor's cache.
    """
    judge = _Judge(load, encode)
    batches = _cut_to_pace(batches, judge)
    for batch in batches:
        if batch and cores > 1 and judge.seconds >= ALONE_SECONDS:
            with ExitStack() as stack:
                start = partial(_start_helping, load, encode)
                unstarted = (stack.enter_context(_helper(start)) for _ in range(cores - 1))
                yield from _with_helpers(chain([batch], batches), judge, unstarted)
            return
        yield judge(batch)


def _cut_to_pace(batches: Iterable[list[Post]], judge: "_Judge") -> Iterator[list[Post]]:
    """Slow work is shared out in smaller parts, or some cores would finish long before others."""
    for batch in batches:
        while len(batch) > BATCH_SIZE and not judge.is_quick():
            yield batch[:BATCH_SIZE]
            batch = batch[BATCH_SIZE:]
        yield batch


def _helper(start: Callable[[], Work]) -> closing[Helper]:
    try:
        return closing(Helper(start))
    except OSError as error:
        raise FatalError(
            f"cannot start a scoring process: {error.strerror}; lower --threads"
        ) from None


def _with_helpers(
    batches: Iterable[list[Post]], judge: "_Judge", unstarted: Iterator[Helper]
) -> Iterator[bytes]:
    """This process reads, and itself judges the batches that the helpers have no room for."""
    helpers: list[Helper] = []
    waiting: deque[bytes | Helper] = deque()
    room = 1  # batches for each helper; none gets a second before this process has had one

    def answers(may_wait: int) -> Iterator[bytes]:
        while waiting:
            first = waiting[0]
            if isinstance(first, Helper) and len(waiting) <= may_wait and not first.has_answer():
                return
            waiting.popleft()
            yield first.answer() if isinstance(first, Helper) else first

    try:
        for batch in chain(batches, [[]]):
            if not batch:
                yield from answers(0)
                continue
            if all(helper in waiting for helper in helpers):
                helpers += islice(unstarted, 1)
            helper = min(helpers, key=waiting.count)
            if waiting.count(helper) < room:
                helper.ask(msgspec.msgpack.encode(batch))
                batch.clear()
                waiting.append(helper)
            else:
                waiting.append(judge(batch))
                room = 4 if judge.is_quick() and helper.roomy else 2  # to last while this one reads
            yield from answers(room * len(helpers) + _HELD_BACK)
    except InvalidInputError:  # what was read before the file failed is still answered
        yield from answers(0)
        raise


def _start_helping(load: Callable[[], Model], encode: Encode) -> Work:
    judge = _Judge(load, encode)
    return lambda packed: judge(_unpack(packed))


class _Judge:
    def __init__(self, load: Callable[[], Model], encode: Encode) -> None:
        self._analyzer, self._encode = Analyzer(Remembering(load(), self.is_quick)), encode
        self._posts, self.seconds = 0, 0.0

    def __call__(self, posts: list[Post]) -> bytes:
        began = time.perf_counter()
        judged = self._analyzer.judge([(post, post.matches or (None,)) for post in posts])
        self.seconds += time.perf_counter() - began
        self._posts += len(posts)
        posts.clear()
        return self._encode(chain.from_iterable(judged))

    def is_quick(self) -> bool:
        return self.seconds < self._posts * _QUICK_SECONDS
