"""A post as the networks learn from it: its words, and what is known about each target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from feelwire.models.accurate.heads import CAUSE, CUE
from feelwire.records import EMOTIONS, POLARITIES, Span
from feelwire.text import Token, tokenize
from feelwire.training.datasets import Example
from feelwire.vectors import Floats


@dataclass(frozen=True, slots=True)
class Lesson:
    """Arrays have a row for each target. What is not known is left at zero, and teaches nothing.

    Answers are chances, so that a label and a teacher's opinion have the same form.
    """

    words: Sequence[str]  # as written, with a leading space where the post has white space
    mentioned: NDArray[np.bool_]  # target, word; an empty row stands for the whole post
    polarity: Floats  # target, polarity
    emotion: Floats  # target, emotion
    presence: Floats  # target, cue or cause, absent or present
    inside: Floats  # target, cue or cause, word: whether the word is in the phrase, if there is one

    def rewritten(self, words: Sequence[str], origins: Sequence[int]) -> "Lesson":
        """Each new word takes the labels of the old word that `origins` names, or none for -1."""
        index = np.asarray(origins, np.intp)
        return replace(
            self,
            words=words,
            mentioned=self.mentioned[:, index] & (index >= 0),
            inside=self.inside[:, :, index] * (index >= 0),
        )


def blank_lesson(text: str, targets: Sequence[Sequence[Span]]) -> tuple[Lesson, list[Token]]:
    """A lesson with no answers yet, and the tokens by which to place them."""
    tokens = tokenize(text)
    words = [
        " " * (start == 0 or text[start - 1].isspace()) + text[start:end]
        for _, start, end in tokens
    ]
    count = len(targets)
    lesson = Lesson(
        words,
        mentioned=np.array([covered(tokens, spans) for spans in targets], np.bool_),
        polarity=np.zeros((count, len(POLARITIES)), np.float32),
        emotion=np.zeros((count, len(EMOTIONS)), np.float32),
        presence=np.zeros((count, 2, 2), np.float32),
        inside=np.zeros((count, 2, len(words)), np.float32),
    )
    return lesson, tokens


def covered(tokens: Sequence[Token], spans: Sequence[Span]) -> list[bool]:
    return [any(start < last and first < end for first, last in spans) for _, start, end in tokens]


def lessons_of(examples: Sequence[Example]) -> list[Lesson]:
    """One lesson a post, so that all its targets share one encoder pass."""
    posts: dict[str, list[Example]] = {}
    for example in examples:
        posts.setdefault(example.text, []).append(example)
    return [_lesson_of(text, targets) for text, targets in posts.items()]


def _lesson_of(text: str, examples: Sequence[Example]) -> Lesson:
    lesson, tokens = blank_lesson(text, [example.spans for example in examples])
    for row, example in enumerate(examples):
        lesson.polarity[row, POLARITIES.index(example.label)] = 1
        if example.emotion:
            lesson.emotion[row, EMOTIONS.index(example.emotion)] = 1
            for kind, span in ((CUE, example.cue), (CAUSE, example.cause)):
                lesson.presence[row, kind, int(span is not None)] = 1
                if span:
                    lesson.inside[row, kind] = covered(tokens, [span])
    return lesson
