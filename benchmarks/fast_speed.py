"""Posts per CPU second: the fast model beside VADER, on one thread.

    python -m benchmarks DATA --only fast

Each job sees each timed tweet once. The model first reads other tweets, as a running scorer has;
the cold rows are of a model that has read nothing.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import feelwire
from benchmarks.timing import Figure, in_turns
from feelwire.analyzer import BATCH_SIZE
from feelwire.models import load_model
from feelwire.models.fast import FastModel
from feelwire.records import Match
from feelwire.training.datasets import Example, read_examples
from feelwire.training.evaluation import questions_of

SETS = ("polarity/airline/test", "polarity/semeval2017_topic/test")
TURN = 4 * BATCH_SIZE
TIMED = 4 * TURN
TARGETS = {"polarity": 2, "whole opinions": 1}

Job = Callable[[Sequence[Example]], object]


def polarity() -> Job:
    model = load_model("fast")
    assert isinstance(model, FastModel)
    return lambda batch: model.chances(questions_of(batch))


def opinions() -> Job:
    analyzer = feelwire.Analyzer("fast")
    return lambda batch: analyzer.judge(
        [(row.text, [Match(row.target, row.target, row.spans)]) for row in batch]
    )


def vader() -> Job:
    analyzer = SentimentIntensityAnalyzer()
    return lambda batch: [analyzer.polarity_scores(row.text) for row in batch]


def batched(job: Job) -> Job:
    return lambda rows: [job(rows[at : at + BATCH_SIZE]) for at in range(0, len(rows), BATCH_SIZE)]


def figures(data: Path) -> Iterator[Figure]:
    examples = list({row.text: row for name in SETS for row in read_examples(data, name)}.values())
    random.Random(0).shuffle(examples)
    jobs = {"polarity": polarity(), "whole opinions": opinions()}
    earlier = read_examples(data, "polarity/semeval2017_topic/train") + examples[TIMED:]
    for job in jobs.values():
        job(earlier)
    jobs |= {"polarity, cold": polarity(), "whole opinions, cold": opinions(), "VADER": vader()}
    turns = [examples[first : first + TURN] for first in range(0, TIMED, TURN)]
    rates = in_turns({name: batched(job) for name, job in jobs.items()}, turns)
    peer = rates.pop("VADER")
    yield Figure("VADER: posts per CPU second", peer)
    for name, rate in rates.items():
        if name in TARGETS:
            yield Figure(f"Fast model, {name}: posts per CPU second", rate)
        yield Figure(
            f"Fast model, {name}, against VADER", rate / peer, "{:.2f}×", TARGETS.get(name)
        )
