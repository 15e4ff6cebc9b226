"""Rewrites of a lesson that leave its answers true."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from random import Random

import numpy as np

from feelwire.text import EMOJI
from feelwire.training.accurate.lessons import Lesson

_EMOJI = re.compile(rf" ?(?:{EMOJI})")
_POSSESSIVE = re.compile(r"['’]s$")
_SYLLABLES = [
    onset + vowel
    for onset in ("b", "br", "c", "d", "f", "gl", "k", "l", "m", "n", "p", "r", "s", "t", "v", "z")
    for vowel in "aeiou"
]
_ENDINGS = ("", "", "x", "n", "ly", "r", "co", "tel", "ify", "s", "l")
_PLAIN_WORDS_NEEDED = 5
_SHORT = 16


class Augmenter:
    """Varies names and emoji. `lessons` supply the real names that are swapped in."""

    def __init__(self, lessons: Iterable[Lesson], random: Random) -> None:
        self._random = random
        names = {
            tuple(lesson.words[index] for index in run)
            for lesson in lessons
            for row in lesson.mentioned
            for run in _runs(row.tolist())[:1]
        }
        self._names = sorted(name for name in names if len(name) <= 3 and "@" not in "".join(name))

    def renamed(self, lesson: Lesson) -> Lesson:
        """Each target gets another name, so that no name can carry a verdict."""
        for target in range(len(lesson.mentioned)):
            name = self._name()
            # From the right, so that the runs still to come stay where they are.
            for run in reversed(_runs(lesson.mentioned[target].tolist())):
                lesson = _with_name(lesson, run, name)
        return lesson

    def varied(self, lesson: Lesson) -> Lesson:
        """Most posts of the 2023 sets carry emoji and most posts in a stream do not."""
        plain = [i for i, word in enumerate(lesson.words) if word.isascii() or not _is_emoji(word)]
        if _PLAIN_WORDS_NEEDED <= len(plain) < len(lesson.words) and self._random.random() < 0.55:
            return lesson.rewritten([lesson.words[index] for index in plain], plain)
        return lesson

    def _name(self) -> Sequence[str]:
        draw = self._random.random()
        if draw < 0.1:
            return [" @user"]
        if draw < 0.7:
            return self._random.choice(self._names)
        syllables = self._random.choices(_SYLLABLES, k=self._random.choice((1, 2, 2, 3)))
        return [" " + "".join([*syllables, self._random.choice(_ENDINGS)]).title()]


def spliced(lessons: Sequence[Lesson], count: int, random: Random) -> list[Lesson]:
    """Pairs of short posts as one, to teach which words belong to which target."""
    short = [lesson for lesson in lessons if len(lesson.words) <= _SHORT]
    return [_joined(random.choice(short), random.choice(short), random) for _ in range(count)]


def _joined(first: Lesson, second: Lesson, random: Random) -> Lesson:
    link = [random.choice((".", ".", ".", "!", ","))] * first.words[-1][-1].isalnum()
    words = [*first.words, *link, *second.words]
    origins = [-1] * len(words)
    halves = (
        first.rewritten(words, [*range(len(first.words)), *origins[len(first.words) :]]),
        second.rewritten(words, [*origins[len(second.words) :], *range(len(second.words))]),
    )
    # An answer about one whole post does not hold for the two together.
    arrays = {
        name: np.concatenate([getattr(half, name)[half.mentioned.any(1)] for half in halves])
        for name in ("mentioned", "polarity", "emotion", "presence", "inside")
    }
    return Lesson(words, **arrays)


def without_repeats(lesson: Lesson) -> Lesson:
    """A row of the same emoji or of handles costs much to read and says little more than two."""
    forms = ["@" if word.lstrip().startswith("@") else word.strip() for word in lesson.words]
    kept = [
        index
        for index, form in enumerate(forms)
        if forms[max(index - 2, 0) : index] != [form, form] or lesson.mentioned[:, index].any()
    ]
    if len(kept) == len(forms):
        return lesson
    return lesson.rewritten([lesson.words[index] for index in kept], kept)


def _is_emoji(word: str) -> bool:
    return _EMOJI.fullmatch(word) is not None


def _runs(flags: Sequence[bool]) -> list[list[int]]:
    return [list(run) for flag, run in groupby(range(len(flags)), flags.__getitem__) if flag]


def _with_name(lesson: Lesson, run: Sequence[int], name: Sequence[str]) -> Lesson:
    first, after = run[0], run[-1] + 1
    possessive = _POSSESSIVE.search(lesson.words[after - 1])
    new = [" " + name[0].lstrip(), *name[1:]]
    new[-1] = _POSSESSIVE.sub("", new[-1]) + (possessive[0] if possessive else "")
    return lesson.rewritten(
        [*lesson.words[:first], *new, *lesson.words[after:]],
        [*range(first), *[first] * len(new), *range(after, len(lesson.words))],
    )
