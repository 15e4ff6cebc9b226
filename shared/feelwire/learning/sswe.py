"""Sentiment-specific word embeddings, after Tang et al. (ACL 2014).

A small network reads three words at a time and gives two scores. The first must rank the window
above a copy with a random middle word; the second must predict the post's label.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from feelwire.emoticons import hide, polarity_of
from feelwire.vectors import Floats, Ints, Tensors

DIMENSIONS = 50
HIDDEN = 20
WINDOW = 3
BATCH = 1024
SENTIMENT_SHARE = 0.8  # of the loss; the rest is for fitting the context
ROW_RATE = 0.1
NETWORK_RATE = 0.02
FIRST_EFFORT = 1.0  # keeps the first steps of a rare word small
ANCHORS = 200

GAP = -1  # beyond a post's ends, and in place of an unknown word


@dataclass(eq=False)
class Network:
    """The layers above the table. The last row of `hidden` is its bias."""

    hidden: Floats
    output: Floats

    @classmethod
    def fresh(cls, rng: np.random.Generator) -> "Network":
        inputs = WINDOW * DIMENSIONS + 1
        return cls(
            rng.standard_normal((inputs, HIDDEN), np.float32) / np.float32(np.sqrt(inputs)),
            rng.standard_normal((HIDDEN, 2), np.float32) / np.float32(np.sqrt(HIDDEN)),
        )

    def tensors(self) -> Tensors:
        return {"sswe.hidden": self.hidden, "sswe.output": self.output}

    @classmethod
    def from_tensors(cls, tensors: Tensors) -> "Network":
        return cls(tensors["sswe.hidden"].copy(), tensors["sswe.output"].copy())

    def polarities(self, table: Floats) -> Floats:
        """The log-odds of "positive" that each row adds to a window which is otherwise empty."""
        middle, bias = self.hidden[DIMENSIONS : 2 * DIMENSIONS], self.hidden[-1]
        change = np.clip(table @ middle + bias, -1, 1) - np.clip(bias, -1, 1)
        scores: Floats = change @ self.output[:, 1]
        return scores


@dataclass(frozen=True, eq=False)
class Windows:
    """Training examples: three rows of the table each, with the post's label and weight."""

    rows: NDArray[np.int32]
    positive: NDArray[np.bool_]
    weights: Floats

    @classmethod
    def of(
        cls, posts: Sequence[Sequence[str]], positive: Sequence[bool], rows: dict[str, int]
    ) -> "Windows":
        """Emoticons are hidden. Both labels weigh the same, or all words would lean to one."""
        shown = [hide(post) for post in posts]
        # "" is no word, so it leaves a gap after each post.
        flat = [GAP, *(rows.get(word, GAP) for post in shown for word in (*post, "")), GAP]
        ids = np.array(flat, np.int32)
        middles = np.flatnonzero(ids != GAP)
        lengths = np.array([len(post) + 1 for post in shown], np.intp)
        labels = np.repeat(np.asarray(positive, np.bool_), lengths)[middles - 1]
        shares = np.where(labels, labels.sum(), len(labels) - labels.sum()) / max(len(labels), 1)
        windows = ids[middles[:, None] + np.arange(-1, 2)]
        return cls(windows, labels, (0.5 / shares).astype(np.float32))

    @classmethod
    def joined(cls, parts: Sequence["Windows"]) -> "Windows":
        return cls(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.positive for part in parts]),
            np.concatenate([part.weights for part in parts]),
        )


class Sswe:
    """Trains `table` and `effort` in place, by AdaGrad.

    `effort` is each row's sum of squared gradients: the more a word has been trained, the less it
    moves. A new word starts from a row of zeros and an effort of zero. With `frozen`, the network
    stays as it is, which keeps the table in the space that a classifier was fitted on.
    """

    def __init__(
        self, table: Floats, effort: Floats, network: Network, *, frozen: bool = False
    ) -> None:
        self.table, self.effort, self.network, self.frozen = table, effort, network, frozen
        self._network_effort = [np.ones_like(network.hidden), np.ones_like(network.output)]

    def train(self, windows: Windows, rng: np.random.Generator) -> None:
        """One pass over `windows`, in random order."""
        order = rng.permutation(len(windows.rows))
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            rows = windows.rows[batch]
            corrupted = rows.copy()
            corrupted[:, 1] = rng.permutation(rows[:, 1])
            self._step(
                np.vstack([rows, corrupted]), windows.positive[batch], windows.weights[batch]
            )

    def _step(self, rows: NDArray[np.int32], positive: NDArray[np.bool_], weights: Floats) -> None:
        """`rows` holds the true windows, and then their corrupted copies."""
        network, count = self.network, len(positive)
        inputs = self.table.take(rows, axis=0)
        inputs[rows == GAP] = 0
        inputs = inputs.reshape(2 * count, -1)
        hidden = np.clip(inputs @ network.hidden[:-1] + network.hidden[-1], -1, 1)
        fit, feeling = (hidden @ network.output).T

        errors = np.zeros((2 * count, 2), np.float32)
        misranked = (1 - SENTIMENT_SHARE) * (fit[:count] - fit[count:] < 1)
        errors[:count, 0], errors[count:, 0] = -misranked, misranked
        chance = (1 + np.tanh(feeling[:count] / 2)) / 2
        errors[:count, 1] = SENTIMENT_SHARE * weights * (chance - positive)
        hidden_errors = (errors @ network.output.T) * (np.abs(hidden) < 1)

        self._move_rows(
            rows.ravel(), (hidden_errors @ network.hidden[:-1].T).reshape(rows.size, -1)
        )
        if not self.frozen:
            gradients = (
                np.vstack([inputs.T @ hidden_errors, hidden_errors.sum(axis=0)]),
                hidden.T @ errors,
            )
            layers = (network.hidden, network.output)
            for layer, gradient, effort in zip(
                layers, gradients, self._network_effort, strict=True
            ):
                effort += gradient**2
                layer -= NETWORK_RATE * gradient / np.sqrt(effort)

    def _move_rows(self, rows: NDArray[np.int32], gradients: Floats) -> None:
        touched, which = np.unique(rows, return_inverse=True)
        summing = csc_array((np.ones(len(rows), np.float32), which, np.arange(len(rows) + 1)))
        known = touched != GAP
        touched, summed = touched[known], (summing @ gradients)[known]
        self.effort[touched] += np.einsum("ij,ij->i", summed, summed) / DIMENSIONS
        steps = ROW_RATE / np.sqrt(self.effort[touched] + np.float32(FIRST_EFFORT))
        self.table[touched] -= steps[:, None] * summed


def place_emoticons(words: Sequence[str], table: Floats, network: Network) -> None:
    """Give each emoticon, which training never sees, the mean of its kind's strongest words."""
    labels = np.array([polarity_of(word) or "" for word in words])
    others: Ints = np.flatnonzero(labels == "")
    ranked = others[np.argsort(network.polarities(table[others]))]
    table[labels == "negative"] = table[ranked[:ANCHORS]].mean(axis=0)
    table[labels == "positive"] = table[ranked[-ANCHORS:]].mean(axis=0)
