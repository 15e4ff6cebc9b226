"""Questions in, verdicts out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from feelwire.errors import ModelError
from feelwire.models.accurate.heads import CAUSE, CUE, FEATURES, Heads, logits
from feelwire.models.accurate.phrases import best_stretches, phrase
from feelwire.models.accurate.reading import Reading, Spellings
from feelwire.models.accurate.runtime import Runtime
from feelwire.models.accurate.spelling import Speller
from feelwire.models.accurate.windows import Window, windows
from feelwire.models.base import Question, Verdict
from feelwire.records import EMOTIONS, POLARITIES, Span
from feelwire.vectors import Floats

NETWORK_FILE, VOCABULARY_FILE, HEADS_FILE = "network.onnx", "vocabulary.txt", "heads.safetensors"

_NEUTRAL = POLARITIES.index("neutral")


class _Sighting(NamedTuple):
    """One target in one window."""

    window: Window
    stretches: list[list[int]]  # the first and the last piece of the cue, and of the cause


@dataclass(frozen=True, eq=False)
class AccurateModel:
    base_name: str
    speller: Speller
    runtime: Runtime
    heads: Heads
    stand_ins: Mapping[str, str] = field(default_factory=dict, repr=False)
    version: int = 0

    @classmethod
    def from_files(cls, name: str, files: Mapping[str, bytes], threads: int = 1) -> "AccurateModel":
        if missing := {NETWORK_FILE, VOCABULARY_FILE, HEADS_FILE} - files.keys():
            raise ModelError(f"the model {name} lacks {', '.join(sorted(missing))}")
        speller = Speller(files[VOCABULARY_FILE].decode().split("\n"))
        runtime = Runtime(files[NETWORK_FILE], speller.start, speller.end, threads)
        return cls(name, speller, runtime, Heads.from_bytes(files[HEADS_FILE]))

    @property
    def name(self) -> str:
        return f"{self.base_name}+vectors-{self.version}"

    def knows(self, word: str) -> bool:
        """Whether the encoder has a vector of its own for a word, as `normalise` gives it."""
        return word in self.speller

    def with_stand_ins(self, stand_ins: Mapping[str, str], version: int) -> "AccurateModel":
        """A model on the same network that reads each key as its value, except in a mention."""
        return replace(self, stand_ins=dict(stand_ins), version=version)

    def features(self, questions: Sequence[Question]) -> Floats:
        """What the heads see: a row for each target of each question."""
        return self._observe(questions)[0]

    def judge(self, questions: Sequence[Question]) -> list[Verdict]:
        features, sightings = self._observe(questions)
        chances = self.heads.chances(features)
        emotions = self.heads.emotions(features, chances).tolist()
        present = (logits(self.heads.presence, features) > 0).tolist()
        verdicts = []
        for (negative, neutral, positive), index, has, (window, stretches) in zip(
            chances.tolist(), emotions, present, sightings, strict=True
        ):
            emotion = EMOTIONS[index]
            felt = emotion != "none"
            cue = phrase(window, *stretches[CUE]) if felt and has[CUE] else None
            cause = phrase(window, *stretches[CAUSE]) if felt and has[CAUSE] else None
            verdicts.append(Verdict(negative, neutral, positive, emotion, cue, cause))
        return verdicts

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self.speller, self.stand_ins)

    def _observe(self, questions: Sequence[Question]) -> tuple[Floats, list[_Sighting]]:
        planned: list[Window] = []
        count = 0
        for text, targets in questions:
            planned += self._windows(text, list(enumerate(targets, count))) if targets else ()
            count += len(targets)
        numbers: list[int] = []
        sightings: list[_Sighting] = []
        rows = [np.empty((0, FEATURES), np.float32)]
        for run in self.runtime.run(planned):
            numbers += [number for window in run.windows for number, _ in window.targets]
            seen_in = [window for window in run.windows for _ in window.targets]
            sightings += map(_Sighting, seen_in, best_stretches(run.inside).tolist())
            rows.append(run.features)
        return self._merged(numbers, np.concatenate(rows), sightings)

    def _merged(
        self, numbers: list[int], features: Floats, sightings: list[_Sighting]
    ) -> tuple[Floats, list[_Sighting]]:
        """One row a target, in order.

        In a long post, windows count by how much opinion they hold, and the one that holds most
        gives the phrases.
        """
        order = np.lexsort(([sighting.window.start for sighting in sightings], numbers))
        _, firsts, sizes = np.unique(np.take(numbers, order), return_index=True, return_counts=True)
        chosen = order[firsts]
        merged = features[chosen]
        for target in np.flatnonzero(sizes > 1):
            rows = order[firsts[target] : firsts[target] + sizes[target]]
            weights = (1.001 - self.heads.chances(features[rows])[:, _NEUTRAL]) ** 2
            merged[target] = np.average(features[rows], axis=0, weights=weights)
            chosen[target] = rows[weights.argmax()]
        return merged, [sightings[row] for row in chosen.tolist()]

    def _windows(self, text: str, targets: list[tuple[int, Sequence[Span]]]) -> Iterable[Window]:
        reading = Reading(text, self._spellings.__getitem__)
        if not self.stand_ins:
            return windows(reading, targets)
        # A name must not take on its stand-in's polarity, yet for other targets it is a word like
        # any other. So a target whose name has a stand-in gets a reading of its own.
        groups: dict[frozenset[str], list[tuple[int, Sequence[Span]]]] = {}
        for number, spans in targets:
            words = {reading.word(index) for span in spans for index in reading.tokens_under(span)}
            groups.setdefault(frozenset(filter(self.stand_ins.__contains__, words)), []).append(
                (number, spans)
            )
        found: list[Window] = []
        for name, group in groups.items():
            own = Reading(text, self._spellings.keeping(name)) if name else reading
            found += windows(own, group)
        return found
