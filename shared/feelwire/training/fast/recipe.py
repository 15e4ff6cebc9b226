"""What the shipped fast model learns from, and how much each source counts."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from feelwire.models.base import Question
from feelwire.models.fast.polarity import Head, Space
from feelwire.models.fast.tokens import Reader
from feelwire.models.fast.weights import HEADS_FILE, VECTORS_FILE, Weights
from feelwire.models.folder import write_folder
from feelwire.records import POLARITIES
from feelwire.training.datasets import Example, read_examples
from feelwire.training.evaluation import polarity_labels, questions_of
from feelwire.training.fast.causes import Lesson, cause_examples, fit_extractor, scene_of
from feelwire.training.fast.heads import Features, Fitter, blank_head, fit_emotions, sharpness_for
from feelwire.training.fast.word_vectors import polarity_axis, train_vectors, vader_lexicon
from feelwire.training.labels import labelled_examples, written_examples
from feelwire.training.progress import Progress, silent
from feelwire.training.svm import signs_of
from feelwire.vectors import Floats, WordVectors

NAME = "fast-1"
COST = 0.003
ITERATIONS = 40
CALIBRATION_SHARE = 25  # one post in this many is kept from the SVM, to calibrate it


class Source(NamedTuple):
    """`signs` and `weights` have an entry for each target of each question."""

    questions: Sequence[Question]
    signs: Floats
    weights: Floats

    @classmethod
    def of(cls, examples: Sequence[Example], weight: float) -> "Source":
        return cls(
            questions_of(examples),
            signs_of(polarity_labels(examples), len(POLARITIES)),
            np.full(len(examples), weight, np.float32),
        )


def train(data: Path, out: Path, progress: Progress = silent) -> None:
    """Trains everything from the public sets in `data`, and writes the model folder `out`."""
    files = train_vectors(data, progress)
    own = labelled_examples(data, "fit") + written_examples()
    weights = train_weights(files, sources(data, own), own, progress)
    write_folder(out, "fast", NAME, {**files, HEADS_FILE: weights.to_bytes()})


def sources(data: Path, own: Sequence[Example]) -> list[Source]:
    return [
        Source.of(own, 0.5),
        Source.of(read_examples(data, "polarity/dong2014/fit"), 3),
        Source.of(read_examples(data, "polarity/semeval2017_topic/train")[::3], 0.5),
    ]


def train_weights(
    files: Mapping[str, bytes],
    polarity_sources: Sequence[Source],
    with_causes: Sequence[Example],
    progress: Progress,
) -> Weights:
    vectors = WordVectors.from_bytes(files[VECTORS_FILE])
    lexicon, axis = vader_lexicon(), polarity_axis(vectors, files)
    space, reader = Space.of(vectors, lexicon, axis), Reader(vectors.rows)
    steps = iter(progress("Polarity and causes", range(2)))
    next(steps)
    head = train_head(polarity_sources, reader, space)
    next(steps)
    examples = cause_examples(with_causes)
    lesson = Lesson.of(scene_of(examples, reader, space.leanings), [e.cause for e in examples])
    extractor = fit_extractor(lesson, "regression")  # on tweets it beats the paper's classifier
    next(steps, None)
    return Weights(lexicon, axis, head, fit_emotions(with_causes, reader, space), extractor)


def train_head(parts: Sequence[Source], reader: Reader, space: Space) -> Head:
    questions = [question for part in parts for question in part.questions]
    signs = np.concatenate([part.signs for part in parts])
    weights = np.concatenate([part.weights for part in parts])
    held = np.array(
        [
            zlib.crc32(text.encode()) % CALIBRATION_SHARE == 0
            for text, targets in questions
            for _ in targets
        ]
    )
    fitter = Fitter(Features.of(questions, reader, space), blank_head(space))
    head, scores = fitter.polarity(signs, COST * weights * ~held, ITERATIONS)
    return replace(head, sharpness=sharpness_for(scores[held], signs[held].argmax(axis=1)))
