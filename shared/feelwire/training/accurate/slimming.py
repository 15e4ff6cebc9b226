"""Makes the student's feed-forward layers cheaper to serve, before it is trained."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from feelwire.training.accurate.batches import Batch
from feelwire.training.accurate.network import Layer, Network
from feelwire.training.accurate.quantise import inputs_seen

_RIDGE = 1e-3


def slim(network: Network, sample: Sequence[Batch], units: int) -> None:
    """Keeps each layer's most used units, with ReLU for GELU, which the export does in integers."""
    seen = inputs_seen(network, sample)
    with torch.no_grad():
        for layer in network.encoder.layers:
            _slim_layer(layer, seen[layer.expand], seen[layer.contract], units)


def _slim_layer(layer: Layer, inputs: Tensor, hidden: Tensor, units: int) -> None:
    wanted = layer.contract(hidden)
    kept = (hidden.std(0) * layer.contract.weight.norm(dim=0)).topk(units).indices
    layer.expand = _linear(layer.expand.weight[kept], layer.expand.bias[kept])
    layer.activation = nn.ReLU()
    # The least change to the output weights that brings back the old outputs on the sample.
    hidden, weights = layer.activation(layer.expand(inputs)), layer.contract.weight[:, kept]
    centred = hidden - hidden.mean(0)
    spread = centred.T @ centred / len(hidden) + _RIDGE * torch.eye(units)
    weights += torch.linalg.solve(spread, centred.T @ (wanted - hidden @ weights.T) / len(hidden)).T
    layer.contract = _linear(weights, (wanted - hidden @ weights.T).mean(0))


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    linear = nn.Linear(*reversed(weight.shape))
    linear.load_state_dict({"weight": weight, "bias": bias})
    return linear
