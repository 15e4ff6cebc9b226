"""What the shipped fast model learns from, and how much each source counts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from feelwire.analyzer import BATCH_SIZE
from feelwire.models import load_model
from feelwire.models.base import Question
from feelwire.models.fast.polarity import Head, Space
from feelwire.models.fast.tokens import Reader
from feelwire.models.fast.weights import HEADS_FILE, VECTORS_FILE, Weights
from feelwire.models.folder import SHIPPED, read_folder, write_folder
from feelwire.records import POLARITIES
from feelwire.text import words
from feelwire.training.datasets import Example, read_examples
from feelwire.training.evaluation import polarity_labels, questions_of
from feelwire.training.fast.causes import Lesson, cause_examples, fit_extractor, scene_of
from feelwire.training.fast.drills import drills
from feelwire.training.fast.heads import (
    Features,
    Fitter,
    blank_head,
    fit_emotions,
    frequent_names,
    sharpness_for,
)
from feelwire.training.fast.word_vectors import polarity_axis, train_vectors
from feelwire.training.labels import checksum, labelled_examples, written_examples
from feelwire.training.progress import Progress, silent
from feelwire.training.svm import descend_svm
from feelwire.training.unlabelled import guessed_questions
from feelwire.vectors import Floats, Ints, WordVectors

NAME = "fast-2"

# Everything below was chosen on dev splits.
DONG_WEIGHT, OWN_WEIGHT, WRITTEN_WEIGHT, DRILL_WEIGHT, TAUGHT_WEIGHT = 3.5, 0.1, 0.4, 0.8, 1.0
# SemEval's training rows are mostly positive, which says nothing of the next topic.
SEMEVAL_WEIGHTS = {"negative": 2.3, "neutral": 1.0, "positive": 0.6}
NEUTRAL_SHIFT = -0.1  # a linear model retreats to "neutral" on complaints with no telling word
FALSE_CAUSE_PENALTY = 0.15
DRILLS = 5000
TAUGHT_POSTS = 200_000
CALIBRATION_SHARE = 25  # one of our posts in this many is kept from the SVM, to calibrate it


class Source(NamedTuple):
    questions: list[Question]  # each with one target
    chances: Floats  # of each polarity
    weights: Floats
    calibrates: bool

    @classmethod
    def of(
        cls, examples: Sequence[Example], weights: ArrayLike, *, calibrates: bool = False
    ) -> "Source":
        chances = np.eye(len(POLARITIES), dtype=np.float32)[polarity_labels(examples)]
        each = np.full(len(examples), weights, np.float32)
        return cls(questions_of(examples), chances, each, calibrates)

    def held_out(self) -> list[bool]:
        return [
            self.calibrates and checksum(text) % CALIBRATION_SHARE == 0
            for text, _ in self.questions
        ]


def train(data: Path, out: Path, progress: Progress = silent, *, new_vectors: bool = False) -> None:
    """Trains the heads from the public sets in `data`, and writes the model folder `out`.

    What live learning has learned holds only for the vectors from which it started, so the shipped
    ones are kept unless `new_vectors` are asked for.
    """
    files = train_vectors(data, progress) if new_vectors else read_folder(SHIPPED / "fast")[1]
    weights = train_weights(data, files, taught_source(data, progress), progress)
    write_folder(out, "fast", NAME, {**files, HEADS_FILE: weights.to_bytes()})


def taught_source(data: Path, progress: Progress) -> Source:
    """The accurate model's chances on unlabelled posts."""
    asked = [ways[0] for ways in islice(guessed_questions(data, Random(0)), TAUGHT_POSTS)]
    teacher = load_model("accurate")
    chances = [
        (verdict.negative, verdict.neutral, verdict.positive)
        for start in progress("Asking the accurate model", range(0, len(asked), BATCH_SIZE))
        for verdict in teacher.judge(asked[start : start + BATCH_SIZE])
    ]
    weights = np.full(len(asked), TAUGHT_WEIGHT, np.float32)
    return Source(asked, np.array(chances, np.float32), weights, calibrates=False)


def train_weights(
    data: Path, files: Mapping[str, bytes], taught: Source, progress: Progress
) -> Weights:
    vectors = WordVectors.from_bytes(files[VECTORS_FILE])
    valences = SentimentIntensityAnalyzer().lexicon
    lexicon = tuple(word for word in valences if words(word) == [word])
    axis = polarity_axis(vectors, files)
    space, reader = Space.of(vectors, lexicon, axis), Reader(vectors.rows)
    labelled, written = labelled_examples(data, "fit"), written_examples()
    dong = read_examples(data, "polarity/dong2014/fit")
    semeval = read_examples(data, "polarity/semeval2017_topic/train")

    steps = iter(progress("Polarity and causes", range(2)))
    next(steps)
    sources = [
        Source.of(dong, DONG_WEIGHT),
        Source.of(semeval, [SEMEVAL_WEIGHTS[example.label] for example in semeval]),
        # Confidence is about the product's line around neutral, which only our own labels draw.
        Source.of(labelled, OWN_WEIGHT, calibrates=True),
        Source.of(written, WRITTEN_WEIGHT, calibrates=True),
        Source.of(drills(valences, vectors.words, DRILLS), DRILL_WEIGHT),
        taught,
    ]
    # Learning the names of the other sets too made scores on unseen targets worse.
    names = frequent_names(dong, reader)
    head = train_head(sources, reader, space, names)
    next(steps)
    felt = cause_examples(labelled + written)
    lesson = Lesson.of(scene_of(felt, reader, space.leanings), [row.cause for row in felt])
    # Regression gives fewer false causes on tweets.
    extractor = fit_extractor(lesson, "regression", FALSE_CAUSE_PENALTY)
    next(steps, None)
    return Weights(lexicon, axis, head, fit_emotions(labelled + written, reader, space), extractor)


def train_head(sources: Sequence[Source], reader: Reader, space: Space, names: Ints) -> Head:
    questions = [question for source in sources for question in source.questions]
    chances = np.concatenate([source.chances for source in sources])
    held = np.array([held for source in sources for held in source.held_out()])
    weights = np.concatenate([source.weights for source in sources]) * ~held
    blank = blank_head(space, names)
    fitter = Fitter(Features.of(questions, reader, space, blank), blank)
    head, scores = fitter.polarity(2 * chances - 1, weights, descend_svm)
    shift = np.array([0, NEUTRAL_SHIFT, 0], np.float32)
    sharpness = sharpness_for(scores[held] + shift, chances[held].argmax(axis=1))
    return replace(head, bias=head.bias + shift, sharpness=sharpness)
