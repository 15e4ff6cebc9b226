"""Writes a network as an int8 ONNX graph, node by node, with onnxruntime's fused operators."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from feelwire.models.accurate.heads import Heads
from feelwire.models.accurate.places import ON_TARGET, PLACE_COUNT
from feelwire.training.accurate.batches import Batch
from feelwire.training.accurate.network import HEAD_SIZES, NORM_EPSILON, Layer, Network
from feelwire.training.accurate.quantise import Quantised, quantise_network
from feelwire.vectors import pack_table

_FUSED = {"Gelu", "MatMulIntegerToFloat", "QAttention"}


def export_network(network: Network, sample: Sequence[Batch]) -> bytes:
    """Mirrors `Network.forward` up to the features. `sample` sets the quantisation's scales."""
    graph = _Graph(quantise_network(network, sample))
    add, encoder = graph.add, network.encoder

    table = pack_table("table", encoder.pieces.weight.detach().numpy())
    rows = add("Cast", add("Gather", table["table"], "pieces"), to=TensorProto.FLOAT)
    rows = add("Mul", rows, add("Gather", table["table.scale"], "pieces"))
    positions = add("Slice", encoder.positions, [0], add("Shape", "pieces", start=1))
    states = graph.norm(encoder.norm, rows, positions)
    for layer in encoder.layers:
        states = graph.layer(layer, states)

    side_of_place = np.sign(np.arange(PLACE_COUNT) - ON_TARGET) + 1
    sides = add("Gather", np.eye(3, dtype=np.float32)[side_of_place], "places")
    sides = add("Transpose", sides, perm=[0, 2, 1])
    sides = add("Div", sides, add("Max", add("ReduceSum", sides, [2]), np.float32(1)))
    own_states = add("Gather", states, "posts")
    target = add("MatMul", add("Gather", sides, [1], axis=1), own_states)
    evenly = add("Softmax", add("ConstantOfShape", add("Shape", "pieces")))
    whole = add("Gather", add("MatMul", add("Unsqueeze", evenly, [1]), states), "posts")

    focused = add("Gather", graph.linear(network.narrow, states), "posts")
    focused = add("Add", focused, graph.linear(network.narrow_target, target))
    focused = graph.norm(network.norm, focused, add("Gather", network.places.weight, "places"))
    focused = graph.layer(network.layer, focused)

    parts = [add("MatMul", sides, focused), target, whole]
    pooled = add("Concat", *(add("Flatten", part) for part in parts), axis=1)
    features = add("Gelu", graph.linear(network.summarise, pooled))
    inside = add("Transpose", graph.linear(network.inside, focused), perm=[0, 2, 1])
    return graph.serialised(features, add("Sigmoid", inside))


def export_heads(network: Network) -> Heads:
    table = torch.cat([network.heads.weight, network.heads.bias[:, None]], 1).detach()
    polarity, emotion, presence = (part.numpy() for part in table.split([*HEAD_SIZES.values()]))
    return Heads(polarity, emotion, presence[1::2] - presence[0::2])


class _Graph:
    def __init__(self, quantised: dict[nn.Module, Quantised]) -> None:
        self._quantised = quantised
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Adds a node and names its output. An input that is not a name becomes a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{operator}{len(self._nodes)}"
        domain = "com.microsoft" if operator in _FUSED else ""
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def norm(self, norm: nn.LayerNorm, first: str, second: str) -> str:
        """The norm of the sum of two tensors."""
        # The fused SkipLayerNormalization takes eight times as long.
        total = self.add("Add", first, second)
        return self.add("LayerNormalization", total, norm.weight, norm.bias, epsilon=NORM_EPSILON)

    def linear(self, linear: nn.Linear, source: str) -> str:
        plan = self._quantised[linear]
        scales = plan.input_scale, plan.weight_scales
        product = self.add(
            "MatMulIntegerToFloat",
            *(self._as_bytes(plan, source), plan.weights, *scales, plan.zero, "", linear.bias),
        )
        if not len(plan.outliers):
            return product
        outliers = self.add("Gather", source, plan.outliers, axis=-1)
        return self.add("Add", product, self.add("MatMul", outliers, plan.outlier_weights))

    def layer(self, layer: Layer, states: str) -> str:
        plan = self._quantised[layer.attend]
        scales = plan.input_scale, plan.weight_scales
        attended = self.add(
            "QAttention",
            *(
                self._as_bytes(plan, states),
                plan.weights,
                layer.attend.bias,
                *scales,
                "",
                plan.zero,
            ),
            num_heads=layer.heads,
        )
        states = self.norm(layer.attention_norm, self.linear(layer.merge, attended), states)
        hidden = self.add("Gelu", self.linear(layer.expand, states))
        return self.norm(layer.output_norm, self.linear(layer.contract, hidden), states)

    def serialised(self, *outputs: str) -> bytes:
        shapes = {"pieces": ["posts", "length"], "posts": ["rows"], "places": ["rows", "length"]}
        graph = helper.make_graph(
            self._nodes,
            "feelwire",
            [helper.make_tensor_value_info(n, TensorProto.INT64, s) for n, s in shapes.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8)
        return bytes(model.SerializeToString())

    def _as_bytes(self, plan: Quantised, source: str) -> str:
        if plan.evening is not None:
            source = self.add("Mul", source, plan.evening)
        return self.add("QuantizeLinear", source, plan.input_scale, plan.zero)

    def _constant(self, value: Any) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return str(self._constants[-1].name)
