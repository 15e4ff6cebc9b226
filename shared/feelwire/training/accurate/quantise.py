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
# A few of RoBERTa's hidden units dwarf the rest, and have to stay floats. MiniLM's do not.
_WIDEST_TAME = 1536
_OUTLIERS = 48


class Quantised(NamedTuple):
    evening: (
        Floats | None
    )  # multiplies the input, so that a few large channels do not set its scale
    input_scale: np.float32
    zero: np.uint8
    weights: NDArray[np.int8]  # input, output
    weight_scales: Floats
    outliers: NDArray[np.int64]  # channels that bypass the bytes
    outlier_weights: Floats


def quantise_network(network: Network, sample: Sequence[Batch]) -> dict[nn.Module, Quantised]:
    linears = {name: m for name, m in network.named_modules() if isinstance(m, nn.Linear)}
    seen: dict[nn.Module, list[Tensor]] = defaultdict(list)
    hooks = [
        linear.register_forward_pre_hook(lambda m, args: seen[m].append(args[0].flatten(0, -2)))
        for linear in linears.values()
    ]
    for batch in sample:
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
            network.eval()(*batch[:4])
    for hook in hooks:
        hook.remove()
    return {
        linear: _quantise(
            linear.weight.detach().T, torch.cat(seen[linear]).float(), name.split(".")[-1]
        )
        for name, linear in linears.items()
    }


def _quantise(weights: Tensor, inputs: Tensor, role: str) -> Quantised:
    peaks = inputs.abs().amax(0).clamp(min=1e-3)
    wild = role == "contract" and len(peaks) > _WIDEST_TAME
    outliers = peaks.topk(_OUTLIERS if wild else 0).indices
    outlier_weights = weights[outliers]
    evening = None
    # Evening costs a pass over the input, which the layers that gain little from it are spared.
    if wild or role not in ("merge", "contract"):  # SmoothQuant (Xiao et al., 2023)
        evening = (weights.abs().amax(1) / peaks).sqrt().index_fill(0, outliers, 0)
        inputs = inputs * evening
        weights = (weights / evening[:, None]).index_fill(0, outliers, 0)
    low, high = min(float(inputs.min()), 0.0), max(float(inputs.max()), 0.0)
    input_scale = (high - low) / 255
    scales = weights.abs().amax(0).clamp(min=1e-8) / MAX_WEIGHT
    return Quantised(
        None if evening is None else evening.numpy(),
        np.float32(input_scale),
        np.uint8(round(-low / input_scale)),
        (weights / scales).round().to(torch.int8).contiguous().numpy(),
        scales.numpy(),
        outliers.numpy(),
        outlier_weights.contiguous().numpy(),
    )
