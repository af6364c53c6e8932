"""Building and serializing an ONNX graph.

Importing the `onnx` package takes as long as importing NumPy, on every start. These graphs need only a few messages of
`onnx.proto`, whose field numbers appear below. The tests validate the result with `onnx.checker`.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Operand = str | np.ndarray | np.generic | list[int]
"""A value's name, or a constant. A list is an int64 tensor, and "" an omitted input."""
Locator = Callable[[np.ndarray], tuple[str, int]]
"""Stores a large constant outside the graph, and returns its file name and byte offset."""

CONTRIB_DOMAIN = "com.microsoft"  # ONNX Runtime's own operators
_IR_VERSION, _OPSETS = 8, {"": 17, CONTRIB_DOMAIN: 1}
_ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7}
_MAX_INLINE_BYTES = 1024


class Graph:
    """A list of nodes. A subgraph takes its `parent`, and may use the parent's values."""

    def __init__(self, name: str, parent: Graph | None = None) -> None:
        self._name = name
        self._counter: itertools.count[int] = parent._counter if parent else itertools.count()
        self._constants: dict[int, tuple[str, np.ndarray]] = parent._constants if parent else {}
        self._nodes: list[tuple[list[str], list[str], bytes]] = []  # inputs, outputs and the other fields
        self._output_names: dict[str, str] = {}
        self._inputs: list[bytes] = []
        self._outputs: list[bytes] = []

    def add_input(self, name: str, dtype: str, shape: Sequence[int | str]) -> str:
        self._inputs.append(_encode_value_info(name, dtype, shape))
        return name

    def add_output(self, name: str, value: str, shape: Sequence[int | str], dtype: str = "float32") -> None:
        self._output_names[value] = name  # an Identity node would copy the tensor
        self._outputs.append(_encode_value_info(name, dtype, shape))

    def add(self, operator: str, *operands: Operand, domain: str = "", **attributes: Any) -> str:
        """Append a node, and return the name of its output."""
        return self.add_many(1, operator, *operands, domain=domain, **attributes)[0]

    def add_many(self, count: int, operator: str, *operands: Operand, domain: str = "", **attributes: Any) -> list[str]:
        """Append a node with `count` outputs."""
        outputs = [f"{operator}_{next(self._counter)}" for _ in range(count)]
        encoded_attributes = _encode(5, *itertools.starmap(_encode_attribute, attributes.items()))
        fields = _encode(4, operator) + encoded_attributes + _encode(7, domain)
        self._nodes.append((list(map(self._get_name, operands)), outputs, fields))
        return outputs

    def cast(self, value: str, dtype: str) -> str:
        return self.add("Cast", value, to=_ELEMENT_TYPES[dtype])

    def serialize(self, locate: Locator) -> bytes:
        """Return the `ModelProto`."""
        tensors = (_encode_tensor(name, array, locate) for name, array in self._constants.values())
        opsets = (_encode(1, domain) + _encode(2, version) for domain, version in _OPSETS.items())
        graph = self.encode_body() + _encode(5, *tensors)
        return _encode(1, _IR_VERSION) + _encode(2, "seq2seq-hf") + _encode(7, graph) + _encode(8, *opsets)

    def encode_body(self) -> bytes:
        """Return the `GraphProto`, without constants."""
        rename = self._output_names.get
        nodes = (
            _encode(1, *(rename(name, name) for name in inputs))
            + _encode(2, *(rename(name, name) for name in outputs))
            + fields
            for inputs, outputs, fields in self._nodes
        )
        return _encode(1, *nodes) + _encode(2, self._name) + _encode(11, *self._inputs) + _encode(12, *self._outputs)

    def _get_name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        array = np.array(operand, np.int64) if isinstance(operand, list) else np.asarray(operand)
        return self._constants.setdefault(id(array), (f"constant_{len(self._constants)}", array))[0]


def _encode_tensor(name: str, array: np.ndarray, locate: Locator) -> bytes:
    header = _encode(1, *array.shape) + _encode(2, _ELEMENT_TYPES[array.dtype.name]) + _encode(8, name)
    if array.nbytes <= _MAX_INLINE_BYTES:
        return header + _encode(9, array.tobytes())
    location, offset = locate(np.ascontiguousarray(array))
    entries = {"location": location, "offset": offset, "length": array.nbytes}
    return header + _encode(13, *(_encode(1, key) + _encode(2, str(entries[key])) for key in entries)) + _encode(14, 1)


def _encode_attribute(name: str, value: int | str | Graph | list[int]) -> bytes:
    match value:
        case int():
            attribute_type, content = 2, _encode(3, value)
        case str():
            attribute_type, content = 3, _encode(4, value)
        case Graph():
            attribute_type, content = 5, _encode(6, value.encode_body())
        case _:
            attribute_type, content = 7, _encode(8, *value)
    return _encode(1, name) + content + _encode(20, attribute_type)


def _encode_value_info(name: str, dtype: str, shape: Sequence[int | str]) -> bytes:
    dimensions = (_encode(2 if isinstance(size, str) else 1, size) for size in shape)
    tensor_type = _encode(1, _ELEMENT_TYPES[dtype]) + _encode(2, _encode(1, *dimensions))
    return _encode(1, name) + _encode(2, _encode(1, tensor_type))


def _encode(field_number: int, *values: int | str | bytes) -> bytes:
    """Encode each value as a protobuf field: an integer as a varint, anything else with its length."""
    parts = []
    for value in values:
        if isinstance(value, int):
            parts += [_encode_varint(field_number << 3), _encode_varint(value % 2**64)]
        else:
            content = value.encode() if isinstance(value, str) else value
            parts += [_encode_varint(field_number << 3 | 2), _encode_varint(len(content)), content]
    return b"".join(parts)


def _encode_varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _encode_varint(number >> 7)
