"""Training both vector tables from the public sets."""

import html
import random
import sys
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from feelwire.emoticons import WORDS as EMOTICONS
from feelwire.learning.skipgram import SkipGram
from feelwire.learning.sswe import DIMENSIONS, Network, Sswe, Windows, place_emoticons
from feelwire.models.fast.weights import LEARNING_FILE, VECTORS_FILE
from feelwire.text import words
from feelwire.training.datasets import read_examples, read_rows
from feelwire.training.progress import Progress
from feelwire.vectors import Floats, WordVectors, load_tensors, pack_table, save_tensors

# Frowning emoji in 2023 were mostly about politics; at full weight, party names turn negative.
EMOTICON_SETS = {"emoticon/sentiment140": 1.0, "emoticon/emoji2023": 0.35, "emoticon/nltk": 1.0}
OTHER_SETS = (
    "unlabelled/emoji2023",
    "unlabelled/swiftkey",
    "message/kaggle_tweets/train",
    "emotion/semeval18_ec/train",
    "emotion/goemotions/train",
    "polarity/semeval2017_topic/train",
    "polarity/newsmtsc/train",
    "polarity/mams/train",
    "polarity/sentfin/train",
    "polarity/semeval14_laptops/train",
)
MAX_WORDS = 40_000
MIN_COUNT = 10
SKIPGRAM_RATES = np.linspace(0.03, 0.0005, 9).tolist()  # at the edges of eight passes
SSWE_PASSES = 2

Posts = dict[tuple[str, ...], str | None]
"""The words of each distinct post, and its label."""


def train_vectors(data: Path, progress: Progress) -> dict[str, bytes]:
    """The files of a model folder that hold the vectors, and the state to go on training them."""
    corpus = {
        name: _read(data, name) for name in progress("Reading posts", [*EMOTICON_SETS, *OTHER_SETS])
    }
    posts = [post for part in corpus.values() for post in part]
    posts += [tuple(words(row.text)) for row in read_examples(data, "polarity/dong2014/fit")]
    seen = Counter(word for post in posts for word in post)
    kept = {word: count for word, count in seen.most_common(MAX_WORDS) if count >= MIN_COUNT}
    for word in EMOTICONS:
        kept.setdefault(word, max(seen[word], 1))
    vocabulary, counts = tuple(kept), np.array(list(kept.values()))

    skipgram = SkipGram(vocabulary, counts)
    for seed, rates in enumerate(progress("Skip-gram vectors", list(pairwise(SKIPGRAM_RATES)))):
        random.Random(seed).shuffle(posts)
        skipgram.train(posts, *rates)
    sswe = train_sswe(corpus, vocabulary, progress)
    return files_of(vocabulary, counts, skipgram, sswe)


def train_sswe(
    corpus: Mapping[str, Posts], vocabulary: tuple[str, ...], progress: Progress
) -> Sswe:
    rows = {word: row for row, word in enumerate(vocabulary)}
    parts = []
    for name, weight in EMOTICON_SETS.items():
        positive = [label == "positive" for label in corpus[name].values()]
        parts.append(Windows.of(list(corpus[name]), positive, rows))
        parts[-1].weights[:] *= weight
    windows = Windows.joined(parts)
    rng = np.random.default_rng(0)
    table = np.zeros((len(vocabulary), DIMENSIONS), np.float32)
    sswe = Sswe(table, np.zeros(len(vocabulary), np.float32), Network.fresh(rng))
    for _ in progress("Sentiment-specific vectors", range(SSWE_PASSES)):
        sswe.train(windows, rng)
    place_emoticons(vocabulary, sswe.table, sswe.network)
    return sswe


def files_of(
    vocabulary: tuple[str, ...], counts: NDArray[np.int64], skipgram: SkipGram, sswe: Sswe
) -> dict[str, bytes]:
    state = {
        "counts": counts,
        **pack_table("contexts", skipgram.contexts),
        "sswe.effort": sswe.effort,
        **sswe.network.tensors(),
    }
    return {
        VECTORS_FILE: WordVectors(vocabulary, skipgram.vectors, sswe.table).to_bytes(),
        LEARNING_FILE: save_tensors(state),
    }


def polarity_axis(vectors: WordVectors, files: Mapping[str, bytes]) -> Floats:
    """The linear stand-in for the SSWE network's verdict on a word, which serving can afford."""
    network = Network.from_tensors(load_tensors(files[LEARNING_FILE]))
    table = vectors.sentiment
    return np.linalg.lstsq(table, network.polarities(table))[0].astype(np.float32)


def _read(data: Path, name: str) -> Posts:
    return {
        tuple(map(sys.intern, words(html.unescape(row["text"])))): row.get("label")
        for row in read_rows(data, name)
    }
