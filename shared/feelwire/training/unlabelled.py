"""Real posts with guessed targets, for a stronger model to label and a weaker one to learn from."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression

from feelwire.errors import InvalidInputError
from feelwire.models.base import Question
from feelwire.targets import Matcher
from feelwire.text import EMOJI
from feelwire.training.datasets import Example, read_examples, read_rows
from feelwire.training.labels import labelled_examples, written_examples

_SETS = (
    "emoticon/sentiment140",
    "emoticon/emoji2023",
    "emoticon/nltk",
    "unlabelled/emoji2023",
    "unlabelled/swiftkey",
    "emotion/goemotions/train",
    "emotion/semeval18_ec/train",
    "message/kaggle_tweets/train",
)
_PUBLIC = ("polarity/semeval2017_topic/train", "polarity/dong2014/fit")
_EMOJI = re.compile(EMOJI)
_ENGLISH = re.compile(r"\b(?:the|and|is|to|my|you|for|it|this|i|of|on|so|with|not|that)\b", re.I)
_NAMED = (
    re.compile(r"(?<=[a-z,] )([A-Z][a-z]{2,}(?: [A-Z][a-z]+)?)\b"),
    re.compile(r"\b(?:my|this|your|the) (?:new )?([a-z]{4,})\b"),
    re.compile(r"(?<=. )([@#]\w+)"),
)
_OPENING_HANDLE = re.compile(r"^(?:@\w+ ?)*")
_PRONOUN = re.compile(r"\[NAME\]|\b(?:it|he|she|they|him|them)\b(?!['’][^s])", re.I)


def gist(text: str) -> str:
    """The same for copies of a post that differ in links, handles, numbers or their ending."""
    return re.sub(r"http\S+|@\w+|[\W\d]", "", text.lower())[:40]


def held_out_gists(data: Path) -> set[str]:
    """Of the dev splits that we cut ourselves, whose texts are still in the data folder."""
    examples = labelled_examples(data, "dev") + read_examples(data, "polarity/dong2014/dev")
    return {gist(example.text) for example in examples}


def guessed_questions(data: Path, random: Random) -> Iterator[list[Question]]:
    """For each post, the ways to ask about it, each with one target, in random order.

    Posts that most resemble opinions about targets come first.
    """
    own = labelled_examples(data, "fit")
    public = [example for name in _PUBLIC for example in read_examples(data, name)]
    opinions = written_examples() + [example for example in own if example.label != "neutral"]
    taken = held_out_gists(data) | {gist(example.text) for example in own}
    texts = {
        gist(text): text
        for name in _SETS
        for row in read_rows(data, name)
        if _ENGLISH.search(text := row["text"]) and text.count("#") < 6
    }
    fresh = [text for key, text in texts.items() if key not in taken]
    counts = Counter(example.target.lower().lstrip("@#") for example in own + public)
    names = sorted(name for name, count in counts.items() if count >= 5 and len(name) > 3)
    if not names:
        raise InvalidInputError(f"the sets in {data} are too small: no target occurs five times")
    matcher = Matcher(names)
    for text in _likest(fresh, opinions + public, random):
        # Most posts of the 2023 sets carry emoji, and most posts in a stream do not.
        shown = _EMOJI.sub("", text) if random.random() < 0.65 else text
        questions = list(_questions(shown, matcher, random.choice(names).title(), random))
        yield random.sample(questions, len(questions))


def _likest(texts: Sequence[str], wanted: Sequence[Example], random: Random) -> Iterator[str]:
    vectoriser = HashingVectorizer(
        n_features=1 << 18, binary=True, alternate_sign=False, token_pattern=r"\b[a-z]{2,}\b"
    )
    contrast = random.sample(texts, min(len(texts), len(wanted)))
    classifier = LogisticRegression(solver="liblinear", random_state=0).fit(
        vectoriser.transform([example.text for example in wanted] + contrast),
        [1] * len(wanted) + [0] * len(contrast),
    )
    scores = classifier.decision_function(vectoriser.transform(texts))
    return (texts[index] for index in np.argsort(-scores))


def _questions(text: str, matcher: Matcher, name: str, random: Random) -> Iterator[Question]:
    """Few posts name a brand, so some are given one: for a pronoun, or as their addressee."""
    named = [tuple(match.mentions) for match in matcher.find(text)[:2]]
    named += [(found.span(1),) for pattern in _NAMED if (found := pattern.search(text))]
    yield from (Question(text, [spans]) for spans in dict.fromkeys(named))
    if pronoun := _PRONOUN.search(text):
        start, end = pronoun.span()
        yield Question(text[:start] + name + text[end:], [[(start, start + len(name))]])
    if random.random() < 0.6:
        yield Question(_OPENING_HANDLE.sub("@brand ", text), [[(0, 6)]])
    if not named or random.random() < 0.2:
        yield Question(text, [()])
