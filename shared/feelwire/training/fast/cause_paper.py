"""The table of Ong and Lui, on our sets, with the emotion given as it is in their paper."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from feelwire.models.fast import FastModel
from feelwire.models.fast.causes import Extractor, Scene, best_of_each
from feelwire.models.fast.chunker import Candidates, chunk
from feelwire.models.fast.cues import choose_cues
from feelwire.records import EMOTIONS, Emotion, Span
from feelwire.training import metrics
from feelwire.training.datasets import read_examples, read_rows
from feelwire.training.evaluation import phrases
from feelwire.training.fast.causes import (
    CauseExample,
    Chunker,
    Lesson,
    SecondStage,
    cause_examples,
    fit_extractor,
    scene_of,
)
from feelwire.training.labels import labelled_examples, written_examples
from feelwire.training.progress import Progress
from feelwire.training.tables import Cell, Table, percent
from feelwire.vectors import Ints

ROUNDS = 3  # of self-training


class Corpus(NamedTuple):
    title: str
    train: list[CauseExample]
    test: list[CauseExample]
    unlabelled: list[CauseExample]


class Experiment:
    def __init__(self, model: FastModel, chunker: Chunker = chunk) -> None:
        self._model, self._chunker = model, chunker

    def scene(self, examples: Sequence[CauseExample]) -> Scene:
        return scene_of(examples, self._model.reader, self._model.space.leanings, self._chunker)

    def fit(self, examples: Sequence[CauseExample], stage: SecondStage = "classifier") -> Extractor:
        lesson = Lesson.of(self.scene(examples), [example.cause for example in examples])
        return fit_extractor(lesson, stage)

    def self_train(self, corpus: Corpus, extractor: Extractor) -> Extractor:
        """Each round labels half as many posts as are labelled, and keeps the surest fifth."""
        labelled, pool = list(corpus.train), list(corpus.unlabelled)
        rng = random.Random(0)
        for _ in range(ROUNDS):
            rng.shuffle(pool)
            sample = pool[: len(labelled) // 2]
            scene = self.scene(sample)
            scores = extractor.scores(scene)
            winners = best_of_each(scene.candidates.owners, scores)
            margins = np.abs(scores[winners] - extractor.threshold)
            surest = scene.candidates.owners[winners[np.argsort(-margins)[: len(sample) // 5]]]
            found = _spans(scene, extractor.extract(scene))
            taken = set(surest.tolist())
            labelled += [sample[index]._replace(cause=found[index]) for index in sorted(taken)]
            pool = [example for index, example in enumerate(pool) if index not in taken]
            extractor = self.fit(labelled)
        return extractor

    def with_named_emotion(self, examples: Sequence[CauseExample]) -> list[CauseExample]:
        """The examples in which the lexicon finds an emotion, each given that emotion."""
        cues = choose_cues(self.scene(examples).contexts, [row.cue_emotions for row in examples])
        return [
            example._replace(emotion=cue.emotion)
            for example, cue in zip(examples, cues, strict=True)
            if cue
        ]


def cause_tables(
    model: FastModel, data: Path, progress: Progress, split: str, parser: Chunker | None = None
) -> list[Table]:
    experiment = Experiment(model)
    return [
        _table(model, corpus, progress, parser)
        for corpus in (_ghazi(experiment, data, split), _brand_posts(experiment, data))
    ]


def _table(model: FastModel, corpus: Corpus, progress: Progress, parser: Chunker | None) -> Table:
    texts = [example.text for example in corpus.test]
    labelled = phrases(texts, [example.cause for example in corpus.test])
    rows: list[list[Cell]] = []

    def add(name: str, predicted: Sequence[str | None], theirs: float | None = None) -> None:
        scores = metrics.cause_scores(texts, labelled, predicted)
        rows.append([name, percent(scores.f1), percent(scores.false_causes), theirs])

    def extracted(scene: Scene, extractor: Extractor) -> list[str | None]:
        return phrases(texts, _spans(scene, extractor.extract(scene)))

    def best_possible(scene: Scene) -> list[str | None]:
        overlaps = Lesson.of(scene, [example.cause for example in corpus.test]).overlaps
        best = best_of_each(scene.candidates.owners, overlaps)
        return chosen(scene, best[overlaps[best] > 0])

    def chosen(scene: Scene, places: Ints) -> list[str | None]:
        return phrases(texts, _spans(scene, scene.candidates.where(places)))

    steps = iter(progress(corpus.title, range(4 if parser else 3)))
    experiment = Experiment(model)
    scene = experiment.scene(corpus.test)
    add("The whole text", texts)
    next(steps)
    classifier = experiment.fit(corpus.train)
    by_words = best_of_each(scene.candidates.owners, classifier.first_stage(scene)[0])
    add("Linear stage alone", chosen(scene, by_words), 11.8)
    next(steps)
    add("RBF regression", extracted(scene, experiment.fit(corpus.train, "regression")), 16.5)
    add("RBF classifier", extracted(scene, classifier), 34.2)
    next(steps)
    add("Self-trained", extracted(scene, experiment.self_train(corpus, classifier)), 42.7)
    add("The best candidate", best_possible(scene))
    if parser:
        next(steps)
        experiment = Experiment(model, parser)
        scene = experiment.scene(corpus.test)
        add("RBF classifier on parse subtrees", extracted(scene, experiment.fit(corpus.train)))
        add("The best parse subtree", best_possible(scene))
    next(steps, None)
    columns = ["Model", "Cause F1", "False causes", "Paper's F1"]
    return Table(corpus.title, columns, rows, "The paper's figures are on its own private corpus.")


def _spans(scene: Scene, causes: Candidates) -> list[Span | None]:
    found = dict(zip(causes.owners.tolist(), scene.contexts.spans(*causes), strict=True))
    return [found.get(index) for index in range(len(scene.contexts))]


def _ghazi(experiment: Experiment, data: Path, split: str) -> Corpus:
    def read(name: str) -> list[CauseExample]:
        examples = []
        for row in read_rows(data, f"causes/ghazi/{name}"):
            emotion: Emotion = row["emotion"] if row["emotion"] in EMOTIONS else "sadness"
            cause = tuple(row["causes"][0]) if row["causes"] else None
            examples.append(CauseExample(row["text"], (), emotion, (emotion,), cause))
        return examples

    prose = [
        CauseExample(row["text"], (), "none", EMOTIONS, None)
        for row in read_rows(data, "causes/emocause/train")
    ]
    unlabelled = experiment.with_named_emotion(prose)
    return Corpus(f"Causes on ghazi, {split}", read("train"), read(split), unlabelled)


def _brand_posts(experiment: Experiment, data: Path) -> Corpus:
    train = labelled_examples(data, "fit") + written_examples()
    known = {example.text for example in train}
    tweets = [
        CauseExample(example.text, example.spans, "none", EMOTIONS, None)
        for example in read_examples(data, "polarity/semeval2017_topic/train")
        if example.label != "neutral" and example.text not in known
    ]
    return Corpus(
        "Causes on brand_posts, rows with an emotion",
        cause_examples(train),
        cause_examples(read_examples(data, "causes/brand_posts/dev")),
        experiment.with_named_emotion(tweets),
    )
