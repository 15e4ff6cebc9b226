"""The network: one encoder pass a post, then one narrow layer for each target."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from feelwire.models.accurate.heads import FEATURES
from feelwire.models.accurate.places import ON_TARGET, PLACE_COUNT
from feelwire.training.accurate.lessons import HEAD_SIZES

NORM_EPSILON = 1e-5

# cuDNN's attention plans anew for each shape, and nearly every batch has its own.
torch.backends.cuda.enable_cudnn_sdp(False)


class Outputs(NamedTuple):
    logits: Tensor  # of all the heads, side by side
    inside: Tensor  # row, cue or cause, piece


def by_head(columns: Tensor) -> dict[str, Tensor]:
    return dict(zip(HEAD_SIZES, columns.split(list(HEAD_SIZES.values()), 1), strict=True))


class Layer(nn.Module):  # type: ignore[misc]
    """A transformer layer as BERT and RoBERTa have it."""

    def __init__(self, width: int, heads: int, hidden: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.heads = heads
        self.attend = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width, NORM_EPSILON)
        self.expand = nn.Linear(width, hidden)
        self.activation: nn.Module = nn.GELU()
        self.contract = nn.Linear(hidden, width)
        self.output_norm = nn.LayerNorm(width, NORM_EPSILON)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        split = self.attend(states).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(*split, present[:, None, None])
        merged = self.merge(attended.transpose(1, 2).flatten(2))
        states = self.attention_norm(states + self.dropout(merged))
        contracted = self.contract(self.activation(self.expand(states)))
        return self.output_norm(states + self.dropout(contracted))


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
        self.layer.activation = nn.ReLU()
        self.inside = nn.Linear(width, 2)
        self.summarise = nn.Linear(3 * width + 2 * wide, FEATURES)
        self.heads = nn.Linear(FEATURES, sum(HEAD_SIZES.values()))
        nn.init.normal_(self.places.weight, std=0.2)

    def forward(self, pieces: Tensor, places: Tensor) -> Outputs:
        """A row for each target. The served graph shares the encoder's pass between them."""
        present = pieces >= 0
        states = self.encoder(pieces.clamp(min=0), present)
        sides = torch.stack([places < ON_TARGET, places == ON_TARGET, places > ON_TARGET], 1)
        sides &= present[:, None]
        target, whole = _mean(torch.stack([sides[:, 1], present], 1), states).unbind(1)
        focused = self.narrow(states) + self.narrow_target(target)[:, None] + self.places(places)
        focused = self.layer(self.norm(focused), present)
        pooled = torch.cat([_mean(sides, focused).flatten(1), target, whole], 1)
        features = functional.gelu(self.summarise(pooled))
        return Outputs(self.heads(features).float(), self.inside(focused).float().mT)


def _mean(chosen: Tensor, states: Tensor) -> Tensor:
    return (chosen / chosen.sum(-1, keepdim=True).clamp(min=1)).to(states.dtype) @ states
