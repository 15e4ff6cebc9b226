"""The final linear layers. They lie outside the network, so that numpy alone can refit them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from feelwire.errors import ModelError
from feelwire.records import EMOTIONS, POLARITIES, Emotion, Polarity
from feelwire.vectors import Floats, load_tensors, save_tensors, softmax

FEATURES = 256
CUE, CAUSE = 0, 1

_FITTING: dict[Polarity, set[Emotion]] = {
    "negative": set(EMOTIONS) - {"joy"},
    "neutral": {"none"},
    "positive": {"joy", "surprise", "sadness", "none"},  # one misses what one likes
}
_FITS = np.array([[emotion in _FITTING[label] for emotion in EMOTIONS] for label in POLARITIES])


class Heads(NamedTuple):
    """Each has a row for each answer: a weight for each feature, and last a bias."""

    polarity: Floats
    emotion: Floats
    presence: Floats  # the log odds that there is a cue, and that there is a cause

    @classmethod
    def from_bytes(cls, content: bytes) -> "Heads":
        tensors = load_tensors(content)
        heads = cls(*(tensors[name] for name in cls._fields))
        for head, rows in zip(heads, (len(POLARITIES), len(EMOTIONS), 2), strict=True):
            if head.shape != (rows, FEATURES + 1) or not np.isfinite(head).all():
                raise ModelError("the model's heads are damaged: they do not fit its network")
        return heads

    def to_bytes(self) -> bytes:
        return save_tensors(
            {name: head.astype(np.float32) for name, head in self._asdict().items()}
        )

    def chances(self, features: Floats) -> Floats:
        """The chance of each polarity."""
        return softmax(logits(self.polarity, features))

    def emotions(self, features: Floats, chances: Floats) -> NDArray[np.intp]:
        """The likeliest emotion that does not contradict the polarity."""
        scores = np.where(_FITS[chances.argmax(1)], logits(self.emotion, features), -np.inf)
        return np.asarray(scores.argmax(1))


def logits(head: Floats, features: Floats) -> Floats:
    # A matrix product would sum in an order that depends on the number of rows.
    scores: Floats = np.einsum("tf,af->ta", features, head[:, :-1]) + head[:, -1]
    return scores
