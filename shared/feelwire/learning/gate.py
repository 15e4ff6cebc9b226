"""Decides whether a version may be published, on frozen, model-written posts.

A word that is new today cannot be in a frozen set. So the posts are judged twice: as written,
and with their commonest sentiment words disguised as nonsense, the probes. The learner meets the
probes in a share of the stream, and learns them like any new word. A stream that teaches wrong
meanings thus shows in a score whose labels it cannot touch.
"""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from feelwire.learning.base import Base
from feelwire.learning.disguises import PROBE_PREFIX, nonsense_for
from feelwire.learning.exam import Exam, LabelledPost
from feelwire.learning.learned import Learned, checksum_of, tables_checksum
from feelwire.models import load_model
from feelwire.models.fast import FastModel
from feelwire.text import words

PROBES = 60
DISGUISED_SLACK = 3  # times the tolerance: relearned words wobble more than anchored ones


class Scores(NamedTuple):
    """Macro-F1, from 0 to 1."""

    written: float
    disguised: float


class Gate:
    """Judges with both shipped models, and with `model` if that is a folder."""

    def __init__(self, base: Base, model: str = "fast") -> None:
        loaded = {name: load_model(name) for name in dict.fromkeys(("fast", "accurate", model))}
        models = {
            name if name in ("fast", "accurate") else "custom": each
            for name, each in loaded.items()
            if not isinstance(each, FastModel) or tables_checksum(each.vectors) == base.checksum
        }
        self.checksums = tuple(map(checksum_of, models.values()))
        probes = probes_for(base)
        papers = (_posts(), [post.disguised(probes) for post in _posts()])
        self._exams = {
            name: [Exam(each, posts) for posts in papers] for name, each in models.items()
        }

    def scores(self, learned: Learned | None) -> dict[str, Scores]:
        """Each model's, with `learned` or, for None, with the shipped vectors."""
        return {
            name: Scores(*(exam.macro_f1(learned) for exam in exams))
            for name, exams in self._exams.items()
        }


def objections(
    candidate: Mapping[str, Scores], rivals: Mapping[str, Mapping[str, Scores]], tolerance: float
) -> list[str]:
    """Why the candidate must not be published, if it must not."""
    slacks = (tolerance, tolerance * DISGUISED_SLACK)
    return [
        f"{model} scores {ours:.3f} on the {posts} posts, and {theirs:.3f} with the {rival} vectors"
        for rival, scores in rivals.items()
        for model in candidate
        for posts, ours, theirs, slack in zip(
            Scores._fields, candidate[model], scores[model], slacks, strict=True
        )
        if ours < theirs - slack
    ]


def probes_for(base: Base) -> dict[str, str]:
    """The nonsense for each of the gate's commonest sentiment words."""
    counts = Counter(
        word
        for post in _posts()
        if post.label != "neutral"
        for word in words(post.text)
        if word in base.strong_words
    )
    return {word: PROBE_PREFIX + nonsense_for(word) for word, _ in counts.most_common(PROBES)}


@cache
def _posts() -> tuple[LabelledPost, ...]:
    content = Path(__file__).with_name("gate.jsonl").read_bytes()
    return tuple(msgspec.json.Decoder(LabelledPost).decode_lines(content))
