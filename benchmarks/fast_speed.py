"""Posts per CPU second: the fast model beside VADER, on one thread.

    python -m benchmarks.fast_speed DATA_FOLDER

Each job sees each timed tweet once. The model first reads other tweets, as a running scorer has;
the cold rows are of a model that has read nothing.
"""

import argparse
import gc
import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import feelwire
from feelwire.analyzer import BATCH_SIZE
from feelwire.models import load_model
from feelwire.models.fast import FastModel
from feelwire.records import Match
from feelwire.training.datasets import Example, read_examples
from feelwire.training.evaluation import questions_of

SETS = ("polarity/airline/test", "polarity/semeval2017_topic/test")
TIMED = 16 * BATCH_SIZE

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    threadpool_limits(1)

    examples = list({row.text: row for name in SETS for row in read_examples(data, name)}.values())
    random.Random(0).shuffle(examples)
    vader = SentimentIntensityAnalyzer()
    jobs = {"Polarity": polarity(), "Whole opinions": opinions()}
    earlier = read_examples(data, "polarity/semeval2017_topic/train") + examples[TIMED:]
    for job in jobs.values():
        job(earlier)
    jobs |= {"Polarity, cold": polarity(), "Whole opinions, cold": opinions()}
    jobs["VADER"] = lambda batch: [vader.polarity_scores(row.text) for row in batch]

    gc.freeze()  # or whichever job sets off a collection pays for scanning the examples

    # Taking turns lets a busy machine slow every job alike.
    seconds = dict.fromkeys(jobs, 0.0)
    for first in range(0, TIMED, TIMED // 4):
        for name, job in jobs.items():
            start = time.process_time()
            for at in range(first, first + TIMED // 4, BATCH_SIZE):
                job(examples[at : at + BATCH_SIZE])
            seconds[name] += time.process_time() - start
    for name, spent in seconds.items():
        print(f"{name:24}{TIMED / spent:8,.0f} posts/s{seconds['VADER'] / spent:6.2f}× VADER")


if __name__ == "__main__":
    main()
