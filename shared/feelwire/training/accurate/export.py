"""Writes a network as an int8 ONNX graph, node by node, with onnxruntime's fused operators."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from feelwire.models.accurate.places import ON_TARGET, PLACE_COUNT
from feelwire.training.accurate.batches import Batch
from feelwire.training.accurate.network import NORM_EPSILON, Layer, Network
from feelwire.training.accurate.quantise import Quantised, inputs_seen, quantise
from feelwire.vectors import pack_table

_FUSED = {"Gelu", "MatMulIntegerToFloat", "QAttention", "QLinearConv"}


def export_network(network: Network, sample: Sequence[Batch]) -> bytes:
    """Mirrors `Network.forward` up to the features. `sample` sets the quantisation's scales."""
    graph = _Graph(inputs_seen(network, sample))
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


class _Graph:
    def __init__(self, seen: dict[nn.Module, Tensor]) -> None:
        self._seen = seen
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
        plan = self._plan(linear)
        return self._product(plan, self._evened_bytes(plan, source))

    def layer(self, layer: Layer, states: str) -> str:
        states = self.norm(layer.attention_norm, self._attention(layer, states), states)
        return self.norm(layer.output_norm, self._feed_forward(layer, states), states)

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

    def _attention(self, layer: Layer, states: str) -> str:
        attend, merge = self._plan(layer.attend), self._plan(layer.merge)
        # Attention only mixes the values, so they can carry the evening of what follows it.
        attend = attend.times(np.pad(merge.evening, (2 * len(merge.evening), 0), constant_values=1))
        attended = self.add(
            "QAttention",
            *(self._evened_bytes(attend, states), attend.weights, attend.bias),
            *(attend.input_scale, attend.weight_scales, "", attend.zero),
            num_heads=layer.heads,
        )
        return self._product(merge, self._bytes(merge, attended))

    def _feed_forward(self, layer: Layer, states: str) -> str:
        if not isinstance(layer.activation, nn.ReLU):
            raise ValueError("only a network whose layers use ReLU can be exported")
        expand, contract = self._plan(layer.expand), self._plan(layer.contract)
        source = self._evened_bytes(expand, states)
        # A convolution one piece wide goes straight to bytes, whose floor at zero is the ReLU.
        expand = expand.times(contract.evening)
        hidden = self.add(
            "QLinearConv",
            *(source, expand.input_scale, expand.zero),
            *(expand.weights.T[:, :, None], expand.weight_scales, np.int8(0)),
            *(contract.input_scale, contract.zero),
            np.rint(expand.bias / expand.input_scale / expand.weight_scales).astype(np.int32),
            channels_last=1,
        )
        return self._product(contract, hidden)

    def _plan(self, linear: nn.Linear) -> Quantised:
        return quantise(linear, self._seen[linear])

    def _evened_bytes(self, plan: Quantised, source: str) -> str:
        return self._bytes(plan, self.add("Mul", source, plan.evening))

    def _bytes(self, plan: Quantised, source: str) -> str:
        return self.add("QuantizeLinear", source, plan.input_scale, plan.zero)

    def _product(self, plan: Quantised, source: str) -> str:
        scales = plan.input_scale, plan.weight_scales
        return self.add(
            "MatMulIntegerToFloat", source, plan.weights, *scales, plan.zero, "", plan.bias
        )

    def _constant(self, value: Any) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return str(self._constants[-1].name)
