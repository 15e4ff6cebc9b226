"""The model card's scores beyond those of `feelwire eval --data`: causes, emotions and name swaps.

python -m benchmarks.accurate_scores DATA_FOLDER
"""

import argparse
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from feelwire import Analyzer, Opinion
from feelwire.models import load_model
from feelwire.models.accurate import AccurateModel
from feelwire.models.accurate.heads import Heads
from feelwire.records import EMOTIONS, POLARITIES, Match, Span
from feelwire.training.datasets import Example, read_examples, read_rows
from feelwire.training.labels import labelled_examples
from feelwire.training.metrics import RESAMPLES, Estimate, overlap_f1

NAMES = ("Samsung", "Comcast", "Lidl", "Delta", "Netflix", "Oracle", "Zorvia", "Kelmo", "Brandix")
SWAPS = 1000


def mean(values: Sequence[float]) -> Estimate:
    draws = np.random.default_rng(0).choice(values, (RESAMPLES, len(values))).mean(axis=1)
    return Estimate(float(np.mean(values)), *np.percentile(draws, [2.5, 97.5]))


def opinions(analyzer: Analyzer, posts: Sequence[tuple[str, Sequence[Span]]]) -> list[Opinion]:
    asked = [(text, [Match("it", "it", tuple(spans)) if spans else None]) for text, spans in posts]
    return [opinion for (opinion,) in analyzer.judge(asked)]


def print_causes(name: str, analyzer: Analyzer, examples: Sequence[Example]) -> None:
    found = opinions(analyzer, [(example.text, example.spans) for example in examples])
    pairs = list(zip(examples, found, strict=True))
    caused = [(e.text[slice(*e.cause)], opinion) for e, opinion in pairs if e.cause]
    print(f"{name}, {len(pairs):,} rows")
    print("  cause F1    ", mean([overlap_f1(o.cause and o.cause.text, c) for c, o in caused]))
    print("  whole post  ", mean([overlap_f1(o.text, cause) for cause, o in caused]))
    if uncaused := [opinion.cause is not None for e, opinion in pairs if not e.cause]:
        print("  false causes", mean(uncaused))
        print("  emotion     ", mean([e.emotion == opinion.emotion for e, opinion in pairs]))


def sure_of_a_cause(model: AccurateModel) -> AccurateModel:
    """The model as if told that the post has an emotion with a cause."""
    polarity, emotion, presence = map(np.copy, model.heads)
    polarity[POLARITIES.index("neutral"), -1] = emotion[EMOTIONS.index("none"), -1] = -1000
    presence[:, -1] = 1000
    return replace(model, heads=Heads(polarity, emotion, presence))


def renamed(example: Example, name: str) -> tuple[str, list[Span]]:
    """A handle stays a handle."""
    text, spans, done = "", [], 0
    for start, end in example.spans:
        text += example.text[done:start]
        new = "@" * example.text.startswith("@", start) + name
        spans.append((len(text), len(text) + len(new)))
        text, done = text + new, end
    return text + example.text[done:], spans


def print_swaps(name: str, analyzer: Analyzer, examples: Sequence[Example]) -> None:
    generator = random.Random(0)
    examples = generator.sample(examples, min(SWAPS, len(examples)))
    names = [generator.sample(NAMES, 2) for _ in examples]
    original = opinions(analyzer, [(example.text, example.spans) for example in examples])
    first, second = (
        opinions(analyzer, list(map(renamed, examples, column)))
        for column in zip(*names, strict=True)
    )
    print(f"{name}, {len(examples):,} rows: the polarity changes")
    for swap, before in (("from the real name to a brand", original), ("between brands", second)):
        changes = [a.polarity != b.polarity for a, b in zip(before, first, strict=True)]
        print(f"  {swap:30}", mean(changes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="accurate")
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    assert isinstance(model, AccurateModel)
    analyzer, told = Analyzer(model), Analyzer(sure_of_a_cause(model))

    brands = read_examples(arguments.data, "causes/brand_posts/dev")
    print_causes("brand_posts", analyzer, brands)
    print_causes("held-out labels", analyzer, labelled_examples(arguments.data, "dev"))
    print_causes("brand_posts, told of a cause", told, [row for row in brands if row.cause])
    for name in ("ghazi", "gne"):
        rows = [row for row in read_rows(arguments.data, f"causes/{name}/test") if row["causes"]]
        prose = [Example(row["text"], "", (), "neutral", cause=row["causes"][0]) for row in rows]
        print_causes(f"{name}, told of a cause", told, prose)
    print_swaps("brand_posts", analyzer, brands)
    for name in ("airline", "semeval2017_topic"):
        print_swaps(name, analyzer, read_examples(arguments.data, f"polarity/{name}/test"))


if __name__ == "__main__":
    main()
