"""How well grouped causes agree with the airline set's reasons, beside word overlap."""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from benchmarks.airline_causes import Read, arguments, read_airline
from feelwire.reasons import SIMILARITY, group, shipped_space
from feelwire.vectors import Floats, Ints
from feelwire.view import REASON_SAMPLE

# Chosen on the dev split: for the best Rand index, and for a precision like that of the vectors.
LOOSE, STRICT = 0.01, 0.05
ROUNDS = 20


def word_overlap(phrases: list[str]) -> Floats:
    table: Floats = TfidfVectorizer(stop_words="english").fit_transform(phrases).toarray()
    return table.astype(np.float32)


def agreement(groups: list[Ints], reasons: list[str | None]) -> list[float]:
    """B-cubed precision, recall and F1, the adjusted Rand index, and the share that is grouped."""
    found = np.arange(len(reasons)) + len(groups)  # a phrase in no group stands alone
    for number, rows in enumerate(groups):
        found[rows] = number
    table = contingency_matrix(reasons, found)
    precision = (table**2 / table.sum(axis=0)).sum() / len(found)
    recall = (table.T**2 / table.sum(axis=1)).sum() / len(found)
    f1 = 2 * precision * recall / (precision + recall)
    return [
        precision,
        recall,
        f1,
        adjusted_rand_score(reasons, found),
        np.mean(found < len(groups)),
    ]


def compare(posts: list[Read]) -> None:
    pairs = [(p.opinion.cause.text, p.reason) for p in posts if p.reason and p.opinion.cause]
    print(f"{len(pairs):,} causes; the mean of {ROUNDS} samples of {REASON_SAMPLE}")
    print(f"{'':16}precision   recall       F1      ARI  grouped")
    for name, embed, similarity in (
        ("word vectors", shipped_space().embed, SIMILARITY),
        ("overlap, loose", word_overlap, LOOSE),
        ("overlap, strict", word_overlap, STRICT),
    ):
        random, scores = np.random.default_rng(0), []
        for _ in range(ROUNDS):
            sample = [pairs[i] for i in random.choice(len(pairs), REASON_SAMPLE, replace=False)]
            vectors = embed([phrase for phrase, _ in sample])
            groups = group(vectors, np.ones(len(sample), np.float32), similarity)
            scores.append(agreement(groups, [reason for _, reason in sample]))
        print(f"{name:16}" + "".join(f"{score:9.3f}" for score in np.mean(scores, axis=0)))


if __name__ == "__main__":
    given = arguments(__doc__).parse_args()
    compare(read_airline(given.data, given.split, given.model))
