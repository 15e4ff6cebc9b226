"""Scoring one model on the same labelled posts under many versions of the vectors."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import msgspec
import numpy as np

from feelwire.learning.disguises import disguise
from feelwire.learning.learned import Learned, teach
from feelwire.models.base import Model, Question
from feelwire.models.fast import FastModel
from feelwire.records import POLARITIES, Polarity, Span
from feelwire.text import words
from feelwire.vectors import Ints


class LabelledPost(msgspec.Struct, frozen=True):
    text: str
    spans: tuple[Span, ...]
    label: Polarity

    def disguised(self, disguises: Mapping[str, str]) -> "LabelledPost":
        text, spans = disguise(self.text, disguises, self.spans)
        return LabelledPost(text, tuple(spans), self.label)


class Exam:
    def __init__(self, model: Model, posts: Sequence[LabelledPost]) -> None:
        self._model, self._posts = model, posts
        self._truth = np.array([POLARITIES.index(post.label) for post in posts])

    def macro_f1(self, learned: Learned | None = None) -> float:
        """From 0 to 1, with `learned` or else with the shipped vectors."""
        answers = self._shipped_answers.copy()
        if learned and (changed := self._changed_by(learned)):
            answers[changed] = self._answers(teach(self._model, learned, 0), changed)
        size = len(POLARITIES)
        counts = np.bincount(self._truth * size + answers, minlength=size**2).reshape(size, size)
        return float(np.mean(2 * counts.diagonal() / (counts.sum(0) + counts.sum(1)).clip(1)))

    @cached_property
    def _shipped_answers(self) -> Ints:
        return self._answers(self._model, range(len(self._posts)))

    def _changed_by(self, learned: Learned) -> list[int]:
        """The accurate model is slow, and only a stand-in can change its answer."""
        if isinstance(self._model, FastModel):
            return list(range(len(self._posts)))
        untouched = learned.readings.keys().isdisjoint
        return [i for i, post in enumerate(self._posts) if not untouched(words(post.text))]

    def _answers(self, model: Model, chosen: Sequence[int]) -> Ints:
        posts = map(self._posts.__getitem__, chosen)
        verdicts = model.judge([Question(post.text, [post.spans]) for post in posts])
        answers: Ints = np.argmax([(v.negative, v.neutral, v.positive) for v in verdicts], axis=1)
        return answers
