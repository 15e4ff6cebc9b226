"""Chooses the int8 form of each linear layer.

The scales are fixed here and not taken from each batch, so no post affects another's answer.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from feelwire.training.accurate.batches import Batch
from feelwire.training.accurate.network import Network
from feelwire.vectors import Floats

# Without VNNI, x86 adds two products of a byte and a weight in 16 bits: 2 × 255 × 64 just fits.
MAX_WEIGHT = 64


class Quantised(NamedTuple):
    """A linear layer whose input is multiplied by `evening`, and then rounded to bytes."""

    evening: Floats
    input_scale: np.float32
    zero: np.uint8
    weights: NDArray[np.int8]  # input, output
    weight_scales: Floats
    bias: Floats

    def times(self, factors: Floats) -> "Quantised":
        """The layer with its outputs multiplied, which costs nothing when it runs."""
        return self._replace(weight_scales=self.weight_scales * factors, bias=self.bias * factors)


def inputs_seen(network: Network, sample: Sequence[Batch]) -> dict[nn.Module, Tensor]:
    """What each linear layer is given for the sample: a row for each piece or target."""
    seen: dict[nn.Module, list[Tensor]] = defaultdict(list)
    hooks = [
        module.register_forward_pre_hook(lambda m, args: seen[m].append(args[0].flatten(0, -2)))
        for module in network.modules()
        if isinstance(module, nn.Linear)
    ]
    with torch.no_grad():
        for batch in sample:
            network.eval()(batch.pieces, batch.places)
    for hook in hooks:
        hook.remove()
    return {linear: torch.cat(seen.pop(linear)) for linear in list(seen)}


def quantise(linear: nn.Linear, inputs: Tensor) -> Quantised:
    weights = linear.weight.detach().T
    evening = _evening(weights, inputs)
    weights, inputs = weights / evening[:, None], inputs * evening
    low, high = min(float(inputs.min()), 0.0), max(float(inputs.max()), 1e-6)
    step = (high - low) / 255
    scales = weights.abs().amax(0).clamp(min=1e-8) / MAX_WEIGHT
    whole = (weights / scales).round()
    # What the rounding loses on average goes back into the bias.
    lost = inputs.mean(0) @ weights - (inputs / step).round().mean(0) * step @ (whole * scales)
    return Quantised(
        evening.numpy(),
        np.float32(step),
        np.uint8(round(-low / step)),
        whole.to(torch.int8).numpy(),
        scales.numpy(),
        (linear.bias.detach() + lost).numpy(),
    )


def _evening(weights: Tensor, inputs: Tensor) -> Tensor:
    """Keeps a few large channels from setting the scale: SmoothQuant (Xiao et al., 2023)."""
    peaks = inputs.abs().amax(0)
    peaks = peaks.clamp(min=float(peaks.median()) / 2 + 1e-6)  # a sample seldom wakes a rare unit
    return (weights.abs().amax(1).clamp(min=1e-6) / peaks).sqrt()
