"""A Llama or SmolLM3 checkpoint (safetensors) -> an 8-bit ONNX model, a tensor at a time.

Plain int8 matrix products read a prompt three times faster than block-quantized ones, but a few
huge activations would leave no precision for the rest. So inputs and weights are both rotated by
the same Hadamard rotation, which spreads those outliers and leaves the product as it was
(QuaRot, Ashkboos et al., 2024).

The model is written in two halves: ONNX Runtime loads each on one core, so two take half the time.
"""

import json
import math
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import SafetensorError, safe_open
from tqdm import trange

from weatherkit.language import Text
from weatherkit.models.local.runtime import worker

CONTEXT_TOKENS = 4608  # each takes 0.15 MB of memory with the default model
BATCH_ROWS = 128  # few enough to stay in the processor's cache
ORT = "com.microsoft"  # the domain of ONNX Runtime's own operators

Floats = NDArray[np.float32]

CONVERTING = Text("Converting to 8 bits", "正在转换为 8 位")


class UnsupportedModelError(Exception):
    """The files are not a complete checkpoint of a plain Llama or SmolLM3 model."""


@dataclass
class Graph:
    """Collects operators, and streams large constants to the weights file."""

    checkpoint: Path
    weights: BinaryIO

    def __post_init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def read_tensor(self, name: str) -> NDArray[Any]:
        """Return the checkpoint's weight `name`, in its stored type."""
        for file in self.checkpoint.glob("model*.safetensors"):
            with worker.guard_native_call(), safe_open(file, "numpy") as tensors:
                if f"{name}.weight" in tensors.keys():  # noqa: SIM118 (not a dict)
                    return np.asarray(tensors.get_tensor(f"{name}.weight"))
        raise UnsupportedModelError(f"no tensor named {name}.weight")

    def add_constant(self, array: NDArray[Any]) -> str:
        """Add `array` as an initializer, and return its name."""
        tensor = numpy_helper.from_array(array, f"constant{len(self.constants)}")
        if array.nbytes > 1024:
            self.weights.write(bytes(-self.weights.tell() % 65536))  # aligned, to be mapped
            onnx.external_data_helper.set_external_data(
                tensor, Path(self.weights.name).name, self.weights.tell(), array.nbytes
            )
            self.weights.write(tensor.raw_data)
            tensor.ClearField("raw_data")
            tensor = TensorProto.FromString(tensor.SerializeToString())  # a copy frees the data
        self.constants.append(tensor)
        return tensor.name

    def add_op(self, kind: str, *inputs: str | NDArray[Any], **options: Any) -> str:
        """Add a node of type `kind`, and return the name of its first output."""
        names = [item if isinstance(item, str) else self.add_constant(item) for item in inputs]
        outputs = options.pop("outputs", [f"value{len(self.nodes)}"])
        self.nodes.append(helper.make_node(kind, names, outputs, **options))
        return str(outputs[0])


def read_config(checkpoint: Path) -> dict[str, Any]:
    """Return config.json. Raise UnsupportedModelError for another architecture."""
    try:
        config: dict[str, Any] = json.loads((checkpoint / "config.json").read_bytes())
    except (OSError, ValueError) as error:
        raise UnsupportedModelError("no readable config.json") from error
    if config.get("model_type") not in ("llama", "smollm3"):
        raise UnsupportedModelError(f"model_type is {config.get('model_type')}")
    for option in ("rope_scaling", "attention_bias", "mlp_bias", "quantization_config"):
        if config.get(option):
            raise UnsupportedModelError(f"it has {option}")
    return config


def convert_checkpoint(checkpoint: Path, target: Path) -> None:
    """Write the halves, `0.onnx` and `1.onnx`, with their weights, tokenizer and config."""
    config = read_config(checkpoint)
    try:
        (target / "config.json").write_text(json.dumps(config))
        (target / "tokenizer.json").write_bytes(_compact_tokenizer(checkpoint / "tokenizer.json"))
        with (target / "weights.bin").open("wb") as weights:
            count = config["num_hidden_layers"]
            layers = iter(trange(count, desc=CONVERTING(), unit="layer"))
            for number, half in enumerate((islice(layers, math.ceil(count / 2)), layers)):
                model = _build_half(Graph(checkpoint, weights), config, half, first=not number)
                (target / f"{number}.onnx").write_bytes(model.SerializeToString())
            weights.flush()
            os.fsync(weights.fileno())
    except (FileNotFoundError, KeyError, json.JSONDecodeError, SafetensorError) as error:
        raise UnsupportedModelError(f"missing or damaged: {error}") from error


def _compact_tokenizer(tokenizer: Path) -> bytes:
    """Return `tokenizer` with merges as "a b", not ["a", "b"], which halves its memory."""
    spec = json.loads(tokenizer.read_bytes())
    merges = spec["model"]["merges"]
    spec["model"]["merges"] = [m if isinstance(m, str) else " ".join(m) for m in merges]
    return json.dumps(spec, ensure_ascii=False, separators=(",", ":")).encode()


def _build_half(
    graph: Graph, config: dict[str, Any], layers: Iterable[int], first: bool
) -> onnx.ModelProto:
    """Return the model from tokens to hidden states if `first`, else from those to logits."""
    declare = helper.make_tensor_value_info
    heads, width = config["num_attention_heads"], config["hidden_size"]
    frequencies = config["rope_theta"] ** -(np.arange(0, width // heads, 2) / (width // heads))
    angles = np.outer(np.arange(CONTEXT_TOKENS), frequencies)
    rope_tables = [graph.add_constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
    hidden = declare("hidden", TensorProto.FLOAT, [1, "count", width])

    x, caches = "hidden", []
    if first:
        table, scales = _quantize_rows(graph.read_tensor("model.embed_tokens"), np.asarray, "C")
        x = graph.add_op("Cast", graph.add_op("Gather", table, "tokens"), to=TensorProto.FLOAT)
        x = graph.add_op("Mul", x, graph.add_op("Gather", scales[:, None], "tokens"))
    for layer in layers:
        x = _add_layer(graph, config, x, layer, rope_tables)
        caches += [f"keys{layer}", f"values{layer}"]
    if first:
        graph.add_op("Identity", x, outputs=["hidden"])
        inputs, output = [declare("tokens", TensorProto.INT64, [1, "count"])], hidden
    else:
        x = _add_norm(graph, config, graph.add_op("Gather", x, "scored", axis=1), "model.norm")
        head = "model.embed_tokens" if config.get("tie_word_embeddings") else "lm_head"
        graph.add_op("Identity", *_add_linear(graph, x, head), outputs=["logits"])
        inputs = [hidden, declare("scored", TensorProto.INT64, ["scored_count"])]  # which tokens
        output = declare("logits", TensorProto.FLOAT, [1, "scored_count", config["vocab_size"]])

    shape = [1, config["num_key_value_heads"], CONTEXT_TOKENS, width // heads]
    inputs += [
        declare("last_position", TensorProto.INT32, [1]),
        declare("length", TensorProto.INT32, []),
        *(declare(name, TensorProto.FLOAT, shape) for name in caches),
    ]
    outputs = [output, *(declare(f"new_{name}", TensorProto.FLOAT, shape) for name in caches)]
    return helper.make_model(
        helper.make_graph(graph.nodes, "llama", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(ORT, 1)],
        ir_version=10,
    )


def _add_layer(
    graph: Graph, config: dict[str, Any], x: str, layer: int, rope_tables: list[str]
) -> str:
    """Add the attention and MLP of transformer `layer`, and return the name of its output."""
    prefix = f"model.layers.{layer}"
    normed = _add_norm(graph, config, x, f"{prefix}.input_layernorm")
    attended = graph.add_op(
        "GroupQueryAttention",
        *_add_linear(graph, normed, *(f"{prefix}.self_attn.{part}_proj" for part in "qkv")),
        *(f"keys{layer}", f"values{layer}", "last_position", "length", *rope_tables),
        outputs=[f"attended{layer}", f"new_keys{layer}", f"new_values{layer}"],
        num_heads=config["num_attention_heads"],
        kv_num_heads=config["num_key_value_heads"],
        # SmolLM3 is a Llama in which the layers marked 0 use no rotary embedding.
        do_rotary=config["no_rope_layers"][layer] if "no_rope_layers" in config else 1,
        domain=ORT,
    )
    x = graph.add_op("Add", x, *_add_linear(graph, attended, f"{prefix}.self_attn.o_proj"))
    normed = _add_norm(graph, config, x, f"{prefix}.post_attention_layernorm")
    gate, up = _add_linear(graph, normed, f"{prefix}.mlp.gate_proj", f"{prefix}.mlp.up_proj")
    gated = graph.add_op("Mul", graph.add_op("QuickGelu", gate, alpha=1.0, domain=ORT), up)  # SiLU
    return graph.add_op("Add", x, *_add_linear(graph, gated, f"{prefix}.mlp.down_proj"))


def _add_norm(graph: Graph, config: dict[str, Any], x: str, name: str) -> str:
    """Add an RMS normalization of `x` with the weight `name`, and return its output's name."""
    scales, epsilon = graph.read_tensor(name).astype(np.float32), config["rms_norm_eps"]
    return graph.add_op("SimplifiedLayerNormalization", x, scales, epsilon=epsilon)


def _add_linear(graph: Graph, x: str, *names: str) -> list[str]:
    """`x` times each named matrix, in 8 bits. Each token and each row has its own scale."""
    matrices = [graph.read_tensor(name) for name in names]
    width = matrices[0].shape[1]
    # One large rotation, done cheaply as two small ones: along and across the rows of a grid.
    columns = math.gcd(width, 64)
    rows = math.gcd(width // columns, 128)
    grids, along, across = (
        np.array([-1, rows, columns]),
        _build_hadamard(columns),
        _build_hadamard(rows),
    )

    x = graph.add_op(
        "MatMul", across, graph.add_op("MatMul", graph.add_op("Reshape", x, grids), along)
    )
    x = graph.add_op("Reshape", x, np.array([1, -1, width]))
    peak = graph.add_op("ReduceMax", graph.add_op("Abs", x), np.array([-1]))
    # Inputs get 7 bits: with 8, sums overflow on processors that have only AVX2.
    step, zero = np.array(1 / 63, np.float32), np.array(64, np.uint8)
    x = graph.add_op("QuantizeLinear", graph.add_op("Div", x, peak), step, zero)

    products = []
    for matrix in matrices:
        quantized, scales = _quantize_rows(
            matrix, lambda batch: across @ batch.reshape(grids) @ along, "F"
        )
        product = graph.add_op(
            "MatMulIntegerToFloat", x, quantized.T, step, scales, zero, domain=ORT
        )
        products.append(graph.add_op("Mul", product, peak))
    return products


def _quantize_rows(
    matrix: NDArray[Any], rotate: Callable[[Floats], Floats], order: Literal["C", "F"]
) -> tuple[NDArray[np.int8], Floats]:
    """Return the rotated rows in 8 bits, and the scale of each.

    The `order` "F" transposes the result in memory batch by batch, far faster than all at once.
    """
    quantized, scales = np.empty(matrix.shape, np.int8, order), np.empty(len(matrix), np.float32)

    def quantize_batch(start: int) -> None:
        batch = slice(start, start + BATCH_ROWS)
        rotated = rotate(matrix[batch].astype(np.float32)).reshape(-1, matrix.shape[1])
        scales[batch] = np.abs(rotated).max(axis=1).clip(min=1e-12) / 127
        quantized[batch] = (rotated / scales[batch, None]).round().astype(np.int8)

    with worker.guard_native_call(), ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(quantize_batch, range(0, len(matrix), BATCH_ROWS)))
    return quantized, scales


def _build_hadamard(size: int) -> Floats:
    """Return the orthonormal Hadamard matrix of `size`, which is a power of two."""
    matrix = np.ones((1, 1), np.float32)
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]]) / np.float32(math.sqrt(2))
    return matrix
