"""The stretches of a post that the encoder reads.

They lie on a grid fixed by the post alone, so a target's answer does not depend on the others.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from feelwire.models.accurate.reading import Pieces, Reading
from feelwire.records import Span

MAX_PIECES = 128  # in one pass, with the two that open and close it
STRIDE = 40  # a longer post is read in windows of twice this


class Window(NamedTuple):
    """One encoder pass, and the targets to judge from it."""

    reading: Reading
    start: int
    length: int
    targets: list[tuple[int, Sequence[Pieces]]]  # each one's number, and its mentions in here


def windows(reading: Reading, targets: Iterable[tuple[int, Sequence[Span]]]) -> Iterable[Window]:
    """Every target gets at least one window. Text far from any mention is not read."""
    count = len(reading.pieces)
    located = [(number, list(map(reading.pieces_under, spans))) for number, spans in targets]
    if count <= MAX_PIECES - 2:
        return [Window(reading, 0, count, [*located])]
    found: dict[int, Window] = {}
    for number, mentions in located:
        for start, inside in _around(mentions, count):
            window = found.setdefault(start, Window(reading, start, 2 * STRIDE, []))
            window.targets.append((number, inside))
    return found.values()


def _around(mentions: Sequence[Pieces], count: int) -> Iterator[tuple[int, list[Pieces]]]:
    """The windows in whose middle half a mention starts; for the whole post, enough to cover it."""
    width = 2 * STRIDE
    firsts = [first for first, _ in mentions]
    wanted = [(first - STRIDE // 2) // STRIDE * STRIDE for first in firsts] or range(
        0, count, width
    )
    for start in sorted({min(max(start, 0), count - width) for start in wanted}):
        inside = mentions[bisect_left(firsts, start) : bisect_left(firsts, start + width)]
        yield start, [(first - start, min(last - start, width)) for first, last in inside]
