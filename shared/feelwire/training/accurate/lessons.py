"""One target in one post, as the networks learn from it."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from feelwire.records import EMOTIONS, POLARITIES, Span
from feelwire.text import tokenize
from feelwire.training.datasets import Example

HEAD_SIZES = {
    "polarity": len(POLARITIES),  # as whoever labelled posts of this kind draws the lines
    "stance": len(POLARITIES),  # by the product's own definitions
    "emotion": len(EMOTIONS),
    "cue": 2,  # absent, present
    "cause": 2,
}
_POSSESSIVE = re.compile(r"(.+)(['’]s)")


class Role(IntEnum):
    OTHER = 0
    NAME = 1  # the first word of a mention
    REST_OF_NAME = 2
    POSSESSIVE = 3  # part of the mention, which stays when the name is changed


class Word(NamedTuple):
    text: str  # as written, with a leading space where the post has white space
    role: Role = Role.OTHER
    in_cue: bool = False
    in_cause: bool = False


class Lesson(NamedTuple):
    """Without a mention, it is about the whole post."""

    words: Sequence[Word]
    answers: dict[str, Sequence[int]]  # the right classes of each head for which they are known


def words_of(
    text: str, mentions: Sequence[Span], cue: Span | None = None, cause: Span | None = None
) -> list[Word]:
    words = []
    for _, start, end in tokenize(text):
        written = " " * (start == 0 or text[start - 1].isspace()) + text[start:end]
        inside = [span is not None and start < span[1] and span[0] < end for span in (cue, cause)]
        opening = next((first for first, last in mentions if start < last and first < end), None)
        if opening is None:
            words.append(Word(written, Role.OTHER, *inside))
            continue
        role = Role.NAME if start <= opening else Role.REST_OF_NAME
        if owner := _POSSESSIVE.fullmatch(written):
            words += [Word(owner[1], role, *inside), Word(owner[2], Role.POSSESSIVE, *inside)]
        else:
            words.append(Word(written, role, *inside))
    return words


def lesson_of(example: Example, heads: Sequence[str]) -> Lesson:
    """`heads` learn the example's polarity."""
    answers: dict[str, Sequence[int]] = {head: [POLARITIES.index(example.label)] for head in heads}
    if example.emotion:
        answers["emotion"] = [EMOTIONS.index(example.emotion)]
        answers["cue"] = [int(example.cue is not None)]
        answers["cause"] = [int(example.cause is not None)]
    return Lesson(words_of(example.text, example.spans, example.cue, example.cause), answers)
