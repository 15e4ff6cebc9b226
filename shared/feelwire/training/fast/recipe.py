"""What the shipped fast model learns from, and how much each source counts."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from feelwire.analyzer import BATCH_SIZE
from feelwire.models import load_model
from feelwire.models.base import Question
from feelwire.models.fast.polarity import Head, Space
from feelwire.models.fast.tokens import Reader
from feelwire.models.fast.weights import HEADS_FILE, VECTORS_FILE, Weights
from feelwire.models.folder import write_folder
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
from feelwire.training.labels import labelled_examples, written_examples
from feelwire.training.progress import Progress, silent
from feelwire.training.svm import descend_svm, signs_of
from feelwire.training.unlabelled import guessed_questions
from feelwire.vectors import Ints, WordVectors

NAME = "fast-1"

# Everything below was chosen on dev splits.
DONG_WEIGHT, OWN_WEIGHT, WRITTEN_WEIGHT, DRILL_WEIGHT, TAUGHT_WEIGHT = 3.5, 0.175, 0.6, 0.2, 0.075
# SemEval's training rows are mostly positive, which says nothing of the next topic.
SEMEVAL_WEIGHTS = {"negative": 1.15, "neutral": 0.5, "positive": 0.3}
NEUTRAL_SHIFT = -0.1  # a linear model retreats to "neutral" on complaints with no telling word
DRILLS = 5000
TAUGHT_POSTS = 70_000
CALIBRATION_SHARE = 25  # one real post in this many is kept from the SVM, to calibrate it


class Row(NamedTuple):
    example: Example
    weight: float
    is_real: bool = True  # neither generated nor labelled by the accurate model


def train(data: Path, out: Path, progress: Progress = silent) -> None:
    """Trains everything from the public sets in `data`, and writes the model folder `out`."""
    files = train_vectors(data, progress)
    weights = train_weights(data, files, taught_examples(data, progress), progress)
    write_folder(out, "fast", NAME, {**files, HEADS_FILE: weights.to_bytes()})


def taught_examples(data: Path, progress: Progress) -> list[Example]:
    """The accurate model's labels on unlabelled tweets."""
    # The handles in these tweets are mostly friends'; a tracked handle is addressed otherwise.
    asked = [
        (text, tuple(spans))
        for questions in islice(guessed_questions(data, Random(0)), TAUGHT_POSTS)
        for text, (spans,) in questions[:2]
        if not spans or "@" not in text[max(spans[0][0] - 1, 0) : spans[0][0] + 1]
    ]
    teacher, examples = load_model("accurate"), []
    for start in progress("Asking the accurate model", range(0, len(asked), BATCH_SIZE)):
        batch = asked[start : start + BATCH_SIZE]
        verdicts = teacher.judge([Question(text, [spans]) for text, spans in batch])
        for (text, spans), verdict in zip(batch, verdicts, strict=True):
            label = POLARITIES[np.argmax([verdict.negative, verdict.neutral, verdict.positive])]
            examples.append(Example(text, "", spans, label))
    return examples


def train_weights(
    data: Path, files: Mapping[str, bytes], taught: Sequence[Example], progress: Progress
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
    rows = [
        *(Row(example, DONG_WEIGHT) for example in dong),
        *(Row(example, SEMEVAL_WEIGHTS[example.label]) for example in semeval),
        *(Row(example, OWN_WEIGHT) for example in labelled),
        *(Row(example, WRITTEN_WEIGHT, False) for example in written),
        *(Row(example, DRILL_WEIGHT, False) for example in drills(valences, vectors.words, DRILLS)),
        *(Row(example, TAUGHT_WEIGHT, False) for example in taught),
    ]
    # Learning the names of the other sets too made scores on unseen targets worse.
    names = frequent_names(dong, reader)
    head = train_head(rows, reader, space, names)
    next(steps)
    felt = cause_examples(labelled + written)
    lesson = Lesson.of(scene_of(felt, reader, space.leanings), [row.cause for row in felt])
    extractor = fit_extractor(lesson, "regression")  # it gives fewer false causes on tweets
    next(steps, None)
    return Weights(lexicon, axis, head, fit_emotions(labelled + written, reader, space), extractor)


def train_head(rows: Sequence[Row], reader: Reader, space: Space, names: Ints) -> Head:
    examples = [row.example for row in rows]
    labels = polarity_labels(examples)
    held = np.array([zlib.crc32(e.text.encode()) % CALIBRATION_SHARE == 0 for e in examples])
    held &= [row.is_real for row in rows]
    weights = np.array([row.weight for row in rows], np.float32) * ~held
    blank = blank_head(space, names)
    fitter = Fitter(Features.of(questions_of(examples), reader, space, blank), blank)
    head, scores = fitter.polarity(signs_of(labels, len(POLARITIES)), weights, descend_svm)
    shift = np.array([0, NEUTRAL_SHIFT, 0], np.float32)
    sharpness = sharpness_for(scores[held] + shift, labels[held])
    return replace(head, bias=head.bias + shift, sharpness=sharpness)
