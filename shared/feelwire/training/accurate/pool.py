"""Chooses the unlabelled posts that the teacher labels for the student, and their targets."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression

from feelwire.models.base import Question
from feelwire.records import Span
from feelwire.targets import Matcher
from feelwire.text import EMOJI
from feelwire.training.datasets import Example, read_examples, read_rows
from feelwire.training.labels import labelled_examples, written_examples

_UNLABELLED = {
    "emoticon/sentiment140": 32_000,
    "unlabelled/emoji2023": 15_000,
    "emoticon/emoji2023": 13_000,
    "unlabelled/swiftkey": 9_000,
    "emoticon/nltk": 1_500,
}
_TARGETED = {
    "polarity/semeval2017_topic/train": 11_000,
    "polarity/dong2014/fit": 4_500,
    "polarity/brands_sxsw/train": 1_500,
}
_CROSSED = 22_000
_MAX_LENGTH = 200

_EMOJI = re.compile(EMOJI)
_CLAUSE_END = re.compile(r"(?<=[.,!?]) | (?=(?:but|and|so|because) )")
_GUESSES = (
    re.compile(r"^(@\w+)"),
    re.compile(r"(?<=[a-z,] )([A-Z][a-z]{2,}(?: [A-Z][a-z]+)?)\b"),
    re.compile(r"\b(?:my|this|your) (?:new )?([a-z]{4,})\b"),
)


def teaching_pool(data: Path) -> list[Question]:
    random = Random(0)
    own = labelled_examples(data, "fit")
    written = written_examples()
    opinions = written + [example for example in own if example.label != "neutral"]
    held_out = labelled_examples(data, "dev") + read_examples(data, "polarity/dong2014/dev")
    taken = {_gist(example.text) for example in own + held_out}

    def fresh(text: str) -> bool:
        size = len(taken)
        taken.add(_gist(text))
        return len(taken) > size

    public = [
        example
        for name, count in _TARGETED.items()
        for example in random.sample(read_examples(data, name), count)
    ]
    pool = [Question(example.text, [example.spans]) for example in public if fresh(example.text)]
    names = _common_names(own + public)
    for name, count in _UNLABELLED.items():
        texts = [
            row["text"] for row in read_rows(data, name) if 20 < len(row["text"]) < _MAX_LENGTH
        ]
        ranked = filter(fresh, _likest(texts, opinions + random.sample(public, 5000), random))
        for _, text in zip(range(count), ranked, strict=False):
            shown = _EMOJI.sub("", text) if random.random() < 0.6 else text
            pool.append(Question(shown, _guess_targets(shown, names, random)))
    pool += _crossed(opinions, random)
    random.shuffle(pool)
    return pool


def _gist(text: str) -> str:
    """The same for copies of a post that differ in links, handles, numbers or their ending."""
    return re.sub(r"http\S+|@\w+|[\W\d]", "", text.lower())[:40]


def _common_names(examples: Sequence[Example]) -> Matcher:
    counts = Counter(example.target.lower().lstrip("@#") for example in examples)
    return Matcher(name for name, count in counts.items() if count >= 5 and len(name) > 3)


def _likest(texts: Sequence[str], wanted: Sequence[Example], random: Random) -> Iterator[str]:
    """The texts, those that most resemble the wanted posts first."""
    vectoriser = HashingVectorizer(
        n_features=1 << 18, binary=True, alternate_sign=False, token_pattern=r"\b[a-z]{2,}\b"
    )
    rows = vectoriser.transform(texts)
    contrast = random.sample(texts, min(len(texts), len(wanted)))
    classifier = LogisticRegression(solver="liblinear", random_state=0).fit(
        vectoriser.transform([example.text for example in wanted] + contrast),
        [1] * len(wanted) + [0] * len(contrast),
    )
    # Few words in the Latin alphabet mean another language, which would rank by chance.
    scores = np.where(rows.getnnz(axis=1) >= 4, classifier.decision_function(rows), -np.inf)
    return (texts[index] for index in np.argsort(-scores))


def _guess_targets(text: str, names: Matcher, random: Random) -> list[Sequence[Span]]:
    """Known names, then whatever may be talked about, and sometimes the whole post."""
    targets: list[Sequence[Span]] = [match.mentions for match in names.find(text)[:2]]
    for guess in _GUESSES:
        if len(targets) < 2 and (found := guess.search(text)):
            start, end = found.span(1)
            if not any(start < last and first < end for spans in targets for first, last in spans):
                targets.append([(start, end)])
    return [*targets, ()] if not targets or random.random() < 0.3 else targets


def _crossed(examples: Sequence[Example], random: Random) -> Iterator[Question]:
    """New posts from the clauses of labelled ones, since few unlabelled posts are customers'."""
    clauses = [_CLAUSE_END.split(example.text) for example in examples]
    later = [clause for parts in clauses for clause in parts[1:] if len(clause) < 90]
    for example in random.choices(examples, k=_CROSSED):
        end = example.spans[0][1]
        cuts = [found.start() for found in _CLAUSE_END.finditer(example.text, end)]
        if example.target.startswith("@") and example.spans[0][0] == 0:
            cuts.append(end)
        kept = example.text[: random.choice(cuts)] if cuts else example.text
        added = random.choices(
            later, k=random.choice((0, 1, 1, 2)) if cuts and len(kept) > 20 else 1
        )
        spans = [span for span in example.spans if span[1] <= len(kept)]
        yield Question(" ".join([kept, *added]), [spans])
