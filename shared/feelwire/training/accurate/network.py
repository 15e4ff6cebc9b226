"""The network: one encoder pass a post, then one narrow layer for each target."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from feelwire.models.accurate.heads import FEATURES
from feelwire.models.accurate.places import ON_TARGET, PLACE_COUNT
from feelwire.records import EMOTIONS, POLARITIES
from feelwire.training.accurate.sources import OWN_SOURCES, SOURCES

HEAD_SIZES = {"polarity": len(POLARITIES), "emotion": len(EMOTIONS), "presence": 4}
NORM_EPSILON = 1e-5


class Outputs(NamedTuple):
    """Logits, in the shapes of a lesson's answers but with pieces in place of words."""

    polarity: Tensor
    emotion: Tensor
    presence: Tensor
    inside: Tensor


class Layer(nn.Module):  # type: ignore[misc]
    """A transformer layer as BERT and RoBERTa have it."""

    def __init__(self, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.heads = heads
        self.attend = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width, NORM_EPSILON)
        self.expand = nn.Linear(width, hidden)
        self.contract = nn.Linear(hidden, width)
        self.output_norm = nn.LayerNorm(width, NORM_EPSILON)

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        split = self.attend(states).unflatten(-1, (3, self.heads, -1))
        query, key, value = split.permute(2, 0, 3, 1, 4).contiguous()
        scores = query @ key.mT * query.shape[-1] ** -0.5
        weights = scores.masked_fill(~present[:, None, None], -1e4).softmax(-1)
        attended = (weights @ value).transpose(1, 2).flatten(2)
        states = self.attention_norm(states + self.merge(attended))
        return self.output_norm(states + self.contract(functional.gelu(self.expand(states))))


class Encoder(nn.Module):  # type: ignore[misc]
    """Reads a post without knowing its targets."""

    def __init__(self, pieces: Tensor, positions: Tensor, layers: list[Layer]) -> None:
        super().__init__()
        self.pieces = nn.Embedding.from_pretrained(pieces, freeze=False)
        self.positions = nn.Parameter(positions)
        self.norm = nn.LayerNorm(pieces.shape[1], NORM_EPSILON)
        self.layers = nn.ModuleList(layers)

    def forward(self, pieces: Tensor, present: Tensor) -> Tensor:
        states = self.norm(self.pieces(pieces) + self.positions[: pieces.shape[1]])
        if torch.is_autocast_enabled(states.device.type):
            states = states.bfloat16()
        for layer in self.layers:
            states = layer(states, present)
        return states


class Network(nn.Module):  # type: ignore[misc]
    """Pools the left context, the target and the right context, and answers from those."""

    def __init__(self, encoder: Encoder, width: int = 96) -> None:
        super().__init__()
        wide = encoder.positions.shape[1]
        self.encoder = encoder
        self.narrow = nn.Linear(wide, width)
        self.narrow_target = nn.Linear(wide, width)
        self.places = nn.Embedding(PLACE_COUNT, width)
        self.norm = nn.LayerNorm(width, NORM_EPSILON)
        self.layer = Layer(width, heads=3, hidden=2 * width)
        self.inside = nn.Linear(width, 2)
        self.summarise = nn.Linear(3 * width + 2 * wide, FEATURES)
        self.heads = nn.Linear(FEATURES, sum(HEAD_SIZES.values()))
        self.source_bias = nn.Parameter(torch.zeros(len(SOURCES), self.heads.out_features))
        self.dropout = nn.Dropout(0.1)
        nn.init.normal_(self.places.weight, std=0.2)

    def forward(self, pieces: Tensor, posts: Tensor, places: Tensor, sources: Tensor) -> Outputs:
        """`pieces` is padded with -1. `posts` says which of its rows each target belongs to."""
        present = pieces >= 0
        states = self.encoder(pieces.clamp(min=0), present)
        whole = _mean(present[:, None], states)[posts, 0]
        present = present[posts]
        sides = torch.stack([places < ON_TARGET, places == ON_TARGET, places > ON_TARGET], 1)
        sides &= present[:, None]
        target = _mean(sides[:, 1:2], states[posts])
        focused = self.narrow(states)[posts] + self.narrow_target(target) + self.places(places)
        focused = self.layer(self.norm(focused), present)
        pooled = torch.cat([_mean(sides, focused).flatten(1), target[:, 0], whole], 1)
        features = functional.gelu(self.summarise(self.dropout(pooled)))
        biased = sources.new_tensor([[source not in OWN_SOURCES] for source in SOURCES])
        bias = (self.source_bias * biased)[sources]
        logits = self.heads(features).float() + bias
        polarity, emotion, presence = logits.split(list(HEAD_SIZES.values()), 1)
        return Outputs(
            polarity, emotion, presence.unflatten(1, (2, 2)), self.inside(focused).float().mT
        )


def _mean(chosen: Tensor, states: Tensor) -> Tensor:
    return (chosen / chosen.sum(-1, keepdim=True).clamp(min=1)).to(states.dtype) @ states
