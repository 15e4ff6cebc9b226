"""What a network is penalised for."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from feelwire.training.accurate.batches import Batch
from feelwire.training.accurate.corpus import HEAD_STARTS, Corpus
from feelwire.training.accurate.lessons import HEAD_SIZES
from feelwire.training.accurate.network import Outputs, by_head
from feelwire.vectors import Floats

_WEIGHTS = {"polarity": 1.0, "stance": 0.5, "emotion": 0.4, "cue": 0.15, "cause": 0.5}
_INSIDE_WEIGHT = 0.4
_POLARITY_MIX = (0.3, 0.4, 0.3)
_USUAL_SOURCES = ("labelled", "written")


def prior_offsets(corpus: Corpus) -> Floats:
    """For each source, how far its mix of classes lies from the usual one, as log odds.

    Added to the logits in training, they keep a network from learning each set's mix.
    """
    totals = np.array(
        [corpus.answers[corpus.rows_of(name)].sum(0, np.float32) for name in corpus.source_names]
    )
    usual = totals[np.isin(corpus.source_names, _USUAL_SOURCES)].sum(0)
    for head in ("polarity", "stance"):
        usual[HEAD_STARTS[head] :][: len(_POLARITY_MIX)] = np.multiply(_POLARITY_MIX, 1e4)
    offsets: Floats = np.log(totals + 1) - np.log(usual + 1)
    return offsets


def losses(outputs: Outputs, batch: Batch, temperature: float, twin_weight: float) -> Tensor:
    """Sums over the batch: one for each head, one for the phrases and one for the twins."""
    logits, answers = by_head(outputs.logits), by_head(batch.answers.float())
    terms = [
        _WEIGHTS[head] * _divergence(logits[head], answers[head], temperature)
        for head in HEAD_SIZES
    ]
    words = (batch.origins >= 0)[:, None]
    wrong = functional.binary_cross_entropy_with_logits(
        outputs.inside, batch.inside.float(), reduction="none"
    )
    exists = torch.stack([answers["cue"][:, 1], answers["cause"][:, 1]], 1)
    inside = (wrong * words).sum(-1) / words.sum(-1).sqrt() * exists
    chances = torch.stack([logits["polarity"], logits["stance"]], 1).softmax(-1)
    gaps = chances[: batch.twins] - chances[len(chances) - batch.twins :]
    return torch.stack([*terms, _INSIDE_WEIGHT * inside.sum(), twin_weight * gaps.square().sum()])


def _divergence(logits: Tensor, chances: Tensor, temperature: float) -> Tensor:
    softened = functional.normalize(chances ** (1 / temperature), p=1, dim=-1)
    guessed = (logits / temperature).log_softmax(-1)
    return functional.kl_div(guessed, softened, reduction="sum") * temperature**2
