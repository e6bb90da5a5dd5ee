"""Write the encoder as ONNX with 8-bit weights, in onnxruntime's fused operators.

Exporting from torch and quantising afterwards leaves the embeddings with one scale for all rows, and a
graph that has to be optimised again at every load.
"""

from pathlib import Path

import numpy as np
import onnx
from encoder import EPSILON, FROZEN_LAYERS, FULL_LENGTH_LAYERS, HEADS, WIDTH, Encoder
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from demur.judges.builtin.inputs import MERGED
from demur.judges.builtin.text import END

_RUNTIME = "com.microsoft"
# Seven bits: on x86 without VNNI, products of full 8-bit weights overflow and verdicts would differ.
_WEIGHT_RANGE = 63


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Tensor | np.ndarray) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else value
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def add(self, operator: str, *inputs: str, domain: str = "", **attributes: object) -> str:
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def linear(self, x: str, weight: Tensor, bias: Tensor) -> str:
        values, scales = _quantise(weight, _WEIGHT_RANGE)
        inputs = self.constant(values.T), self.constant(scales), "", self.constant(bias)
        return self.add("DynamicQuantizeMatMul", x, *inputs, domain=_RUNTIME)

    def add_and_norm(self, x: str, skip: str, norm: nn.LayerNorm) -> str:
        inputs = self.add("Add", x, skip), self.constant(norm.weight), self.constant(norm.bias)
        return self.add("LayerNormalization", *inputs, epsilon=EPSILON)


def _quantise(matrix: Tensor, limit: int) -> tuple[np.ndarray, np.ndarray]:
    values = matrix.detach().numpy()
    scales = np.abs(values).max(axis=1) / limit
    return np.round(values / scales[:, None]).astype(np.int8), scales.astype(np.float32)


def _embed(graph: _Graph, network: Encoder) -> str:
    values, scales = _quantise(network.words, _WEIGHT_RANGE)
    words = graph.add("Cast", graph.add("Gather", graph.constant(values), "ids"), to=TensorProto.FLOAT)
    words = graph.add("Mul", words, graph.add("Gather", graph.constant(scales[:, None]), "ids"))
    zero, one, length = (
        graph.constant(np.array([0])),
        graph.constant(np.array([1])),
        graph.add("Shape", "ids", start=1),
    )
    positions = graph.add("Slice", graph.constant(network.positions[None]), zero, length, one)
    return graph.add_and_norm(words, positions, network.norm)


def _in_prompt(graph: _Graph) -> str:
    """1 for each token after the first END, and 0 for the rest."""
    ends = graph.add("Cast", graph.add("Equal", "ids", graph.constant(np.array(END))), to=TensorProto.FLOAT)
    after = graph.add("Sign", graph.add("CumSum", ends, graph.constant(np.array(1)), exclusive=1))
    return graph.add("Unsqueeze", after, graph.constant(np.array([2])))


def _merge(graph: _Graph, x: str, width: int) -> str:
    grouped = graph.add("Reshape", x, graph.constant(np.array([1, -1, MERGED, width])))
    return graph.add("ReduceMean", grouped, axes=[2], keepdims=0)


def export_encoder(network: Encoder, path: Path) -> None:
    graph, network = _Graph(), network.cpu()
    x, in_prompt = _embed(graph, network), _in_prompt(graph)
    for number, layer in enumerate(network.layers):
        if number == FROZEN_LAYERS:
            x = graph.add("Add", x, graph.add("Mul", in_prompt, graph.constant(network.prompt_mark)))
        if number == FULL_LENGTH_LAYERS:
            x, in_prompt = _merge(graph, x, WIDTH), _merge(graph, in_prompt, 1)
        parts = zip(layer.qkv.weight.chunk(3), layer.qkv.bias.chunk(3), strict=True)
        q, k, v = (graph.linear(x, weight, bias) for weight, bias in parts)
        attended = graph.add("MultiHeadAttention", q, k, v, domain=_RUNTIME, num_heads=HEADS)
        x = graph.add_and_norm(graph.linear(attended, layer.mix.weight, layer.mix.bias), x, layer.mix_norm)
        wide = graph.add("Gelu", graph.linear(x, layer.up.weight, layer.up.bias), domain=_RUNTIME)
        x = graph.add_and_norm(graph.linear(wide, layer.down.weight, layer.down.bias), x, layer.down_norm)
    in_reply = graph.add("Sub", graph.constant(np.array(1, np.float32)), in_prompt)
    parts = graph.add("Mul", x, in_reply), in_reply
    pooled = graph.add("Div", *(graph.add("ReduceMean", part, axes=[1], keepdims=0) for part in parts))
    odds = graph.add(
        "Gemm", pooled, graph.constant(network.head.weight), graph.constant(network.head.bias), transB=1
    )
    body = helper.make_graph(
        graph.nodes,
        "judge",
        [helper.make_tensor_value_info("ids", TensorProto.INT64, [1, "tokens"])],
        [helper.make_tensor_value_info(odds, TensorProto.FLOAT, [1, 2])],
        graph.constants,
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
    onnx.save(helper.make_model(body, opset_imports=opsets, ir_version=8), path)
