"""The model's layers as ONNX nodes, in fp32 or int8.

No activation scale depends on another sentence, so a sentence gives the same result alone as in a batch.
"""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from seq2seq_hf.store.loading import ModelData, build_mismatch_error
from seq2seq_hf.store.weights import INT8_MAX, dequantize_weight, quantize_matrix
from seq2seq_hf.translation.onnx_writer import CONTRIB_DOMAIN, Graph, Operand

Precision = Literal["float32", "int8", "uint8"]
"""The type of the matrices. uint8 is int8 plus 128: the same results, and exact on every CPU, but slower on most."""

UINT8_ZERO = np.uint8(128)
INT8_STEP = np.float32(1 / INT8_MAX)
EMBEDDING_SCALE, POSITION_BASE = 0.3, 500  # as in model/recurrent.py and model/attention.py
GATE_ORDERS = {"lstm": [0, 3, 1, 2], "gru": [1, 0, 2], "rnn": [0]}  # ONNX's gates, as indices of PyTorch's


class Rows(NamedTuple):
    """The input of a matrix product: `values`, which in int8 are to be multiplied by each row's `peaks`."""

    values: str
    peaks: str | None = None


class Layers:
    """Appends layers to `graph`. Parameters are named as in the model's `state_dict`, and their shapes are checked."""

    def __init__(self, graph: Graph, data: ModelData, precision: Precision) -> None:
        self.graph, self.data, self.config, self.precision = graph, data, data.config, precision
        self.hidden_size: int = data.config["hidden_size"]
        self.used_names: set[str] = set()
        self._tables: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def read_float(self, name: str, *shape: int) -> np.ndarray:
        return dequantize_weight(self.data.weights, self._resolve_name(name, shape))

    def read_int8(self, name: str, *shape: int) -> tuple[np.ndarray, np.ndarray]:
        return quantize_matrix(self.data.weights, self._resolve_name(name, shape))

    def read_table(self, name: str, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a matrix `(vocabulary, width)` and its scales `(vocabulary, 1)`: one object for tied names."""
        name = self._resolve_name(name, (self.config["vocab_size"], width))
        if name not in self._tables:
            values, scales = quantize_matrix(self.data.weights, name)
            self._tables[name] = self.convert_int8(values), scales[:, None]
        return self._tables[name]

    def convert_int8(self, values: np.ndarray) -> np.ndarray:
        """Convert int8 `values` to `precision`."""
        return values.view(np.uint8) ^ UINT8_ZERO if self.precision == "uint8" else values

    def get_zero_point(self, *shape: int) -> np.ndarray:
        return self.convert_int8(np.zeros(shape, np.int8))

    def quantize(self, hidden: str, is_bounded: bool = False) -> Rows:
        """Quantize each row by its own peak, unless `hidden` is bounded by ±1. A row of zeros has a peak of zero."""
        add = self.graph.add
        if self.precision == "float32":
            return Rows(hidden)
        peaks = None if is_bounded else add("ReduceMax", add("Abs", hidden), axes=[-1])
        return Rows(add("QuantizeLinear", add("Div", hidden, peaks) if peaks else hidden, INT8_STEP, UINT8_ZERO), peaks)

    def multiply(self, rows: Rows, name: str, shape: tuple[int, int], subset: np.ndarray | None = None) -> str:
        """Multiply `rows` by the transpose of the matrix `name` `(outputs, inputs)`, or of the `subset` of its rows."""
        add, indices = self.graph.add, slice(None) if subset is None else subset
        if self.precision == "float32":
            return add("MatMul", rows.values, self.read_float(name, *shape)[indices].T)
        values, scales = self.read_int8(name, *shape)
        operands = self.convert_int8(values[indices]).T, INT8_STEP, scales[indices], UINT8_ZERO, self.get_zero_point()
        product = add("MatMulIntegerToFloat", rows.values, *operands, domain=CONTRIB_DOMAIN)
        return add("Mul", product, rows.peaks) if rows.peaks else product

    def add_linear(self, hidden: str, name: str, output_size: int, input_size: int) -> str:
        product = self.multiply(self.quantize(hidden), f"{name}.weight", (output_size, input_size))
        return self.graph.add("Add", product, self.read_float(f"{name}.bias", output_size))

    def add_norm(self, hidden: str, name: str, size: int, scale: float = 1.0) -> str:
        parameters = (self.read_float(f"{name}.{part}", size) * scale for part in ("weight", "bias"))
        return self.graph.add("LayerNormalization", hidden, *parameters)

    def add_pre_norm(self, hidden: str, name: str) -> str:
        return self.add_norm(hidden, f"{name}.norm", self.hidden_size) if self.config["residual"] else hidden

    def add_embedding(self, token_ids: str, name: str) -> tuple[str, int]:
        """Return the first layer's input and its width."""
        add, config, size = self.graph.add, self.config, self.config["embedding_size"]
        width = self.hidden_size if config["residual"] else size
        if self.precision == "float32":
            hidden = add("Gather", self.read_float(f"{name}.tokens.weight", config["vocab_size"], size), token_ids)
        else:
            values, scales = self.read_table(f"{name}.tokens.weight", size)
            hidden = add("DequantizeLinear", add("Gather", values, token_ids), np.float32(1), self.get_zero_point())
            hidden = add("Mul", hidden, add("Gather", scales, token_ids))
        if size != width:
            hidden = self.multiply(self.quantize(hidden), f"{name}.widen.weight", (width, size))
        if config["residual"] or config["tie_word_embeddings"]:
            hidden = self.add_norm(hidden, f"{name}.norm", width, EMBEDDING_SCALE if config["residual"] else 1.0)
        return hidden, width

    def add_sinusoids(self, positions: str) -> str:
        """From `positions` `(..., 1)` to `(..., hidden)`."""
        add, half = self.graph.add, self.hidden_size // 2
        angles = add("Mul", positions, np.exp(-math.log(POSITION_BASE) * np.arange(half) / half).astype(np.float32))
        return add("Concat", add("Sin", angles), add("Cos", angles), axis=-1)

    def add_cell(self, inputs: str, state: list[str], name: str, input_size: int) -> list[str]:
        """Advance a recurrent layer by one token. `state` is its output and, for an LSTM, its memory cell."""
        add, cell, size = self.graph.add, self.config["cell"], self.hidden_size
        width = len(GATE_ORDERS[cell]) * size
        from_input = self.multiply(self.quantize(inputs), f"{name}.weight_ih_l0", (width, input_size))
        from_state = self.multiply(self.quantize(state[0], is_bounded=True), f"{name}.weight_hh_l0", (width, size))
        input_bias, state_bias = (self.read_float(f"{name}.bias_{side}_l0", width) for side in ("ih", "hh"))
        if cell == "gru":
            input_gates = self.graph.add_many(3, "Split", add("Add", from_input, input_bias), axis=1)
            state_gates = self.graph.add_many(3, "Split", add("Add", from_state, state_bias), axis=1)
            reset, update = (add("Sigmoid", add("Add", input_gates[gate], state_gates[gate])) for gate in (0, 1))
            candidate = add("Tanh", add("Add", input_gates[2], add("Mul", reset, state_gates[2])))
            return [add("Add", candidate, add("Mul", update, add("Sub", state[0], candidate)))]
        gates = add("Add", add("Add", from_input, from_state), input_bias + state_bias)
        if cell == "rnn":
            return [add("Tanh", gates)]
        input_gate, forget_gate, cell_gate, output_gate = self.graph.add_many(4, "Split", gates, axis=1)
        admitted = add("Mul", add("Sigmoid", input_gate), add("Tanh", cell_gate))
        memory = add("Add", add("Mul", add("Sigmoid", forget_gate), state[1]), admitted)
        return [add("Mul", add("Sigmoid", output_gate), add("Tanh", memory)), memory]

    def add_recurrence(self, inputs: str, lengths: str, name: str, input_size: int) -> list[str]:
        """Run an encoder layer over `(batch, source, input)`.

        Returns its outputs `(batch, source, hidden)`, then each part `(batch, hidden)` of its last state.
        """
        graph, cell, order = self.graph, self.config["cell"], GATE_ORDERS[self.config["cell"]]
        directions = ["forwards", "backwards"][: 1 + self.config["bidirectional"]]
        size = self.hidden_size // len(directions)
        width, output_count = len(order) * size, 2 + (cell == "lstm")
        gate_rows = np.arange(width).reshape(-1, size)[order].ravel()
        attributes: dict[str, Any] = {"hidden_size": size}
        attributes["direction"] = "bidirectional" if len(directions) == 2 else "forward"

        def stack_floats(parameter: str, *shape: int) -> np.ndarray:
            return np.stack([self.read_float(f"{name}.{way}.rnn.{parameter}", *shape)[gate_rows] for way in directions])

        def stack_int8(parameter: str, *shape: int) -> tuple[np.ndarray, ...]:
            parts = [self.read_int8(f"{name}.{way}.rnn.{parameter}", *shape) for way in directions]
            values, scales = (np.stack([array[gate_rows] for array in arrays]) for arrays in zip(*parts, strict=True))
            return self.convert_int8(values).mT, scales, self.get_zero_point(*scales.shape)

        biases = np.hstack([stack_floats("bias_ih_l0", width), stack_floats("bias_hh_l0", width)])
        if self.precision == "float32" or cell != "lstm":
            matrices = stack_floats("weight_ih_l0", width, input_size), stack_floats("weight_hh_l0", width, size)
            attributes |= {"linear_before_reset": 1} if cell == "gru" else {}
            inputs = graph.add("Transpose", inputs, perm=[1, 0, 2])
            outputs, *state = graph.add_many(
                output_count, cell.upper(), inputs, *matrices, biases, lengths, **attributes
            )
            outputs = graph.add("Transpose", outputs, perm=[2, 0, 1, 3])
            state = [graph.add("Transpose", part, perm=[1, 0, 2]) for part in state]
        else:
            # This operator has one activation scale for its whole batch, so it gets one sentence at a time.
            input_matrix, *input_scaling = stack_int8("weight_ih_l0", width, input_size)
            state_matrix, *state_scaling = stack_int8("weight_hh_l0", width, size)
            body = Graph(name, graph)
            sentence = body.add_input(f"{name}.sentence", "float32", ["source", 1, input_size])
            length = body.add_input(f"{name}.length", "int32", [1])
            operands: list[Operand] = [sentence, input_matrix, state_matrix, biases, length]
            operands += ["", "", "", *input_scaling, *state_scaling]  # no initial state and no peepholes
            results = body.add_many(3, "DynamicQuantizeLSTM", *operands, domain=CONTRIB_DOMAIN, **attributes)
            body.add_output(f"{name}.outputs", results[0], ["source", len(directions), 1, size])
            for index, part in enumerate(results[1:]):
                body.add_output(f"{name}.state_{index}", part, [len(directions), 1, size])
            scanned = graph.add("Unsqueeze", inputs, [2]), graph.add("Unsqueeze", lengths, [1])
            outputs, *state = graph.add_many(3, "Scan", *scanned, body=body, num_scan_inputs=2)
        return [graph.add("Reshape", outputs, [0, 0, -1]), *(graph.add("Reshape", part, [0, -1]) for part in state)]

    def _resolve_name(self, name: str, shape: tuple[int, ...]) -> str:
        self.used_names.add(name)
        if self.config["tie_word_embeddings"] and name in ("lm_head.weight", "decoder.embedding.tokens.weight"):
            name = "encoder.embedding.tokens.weight"
        if name not in self.data.weights or self.data.weights[name].shape != shape:
            raise build_mismatch_error(self.data.name, name)
        return name
