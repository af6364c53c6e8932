"""A model's weights as NumPy arrays, and their storage in `model.safetensors`.

In int8 storage each matrix `name` is quantized symmetrically, and `name_scale` holds one fp32 scale for each row.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors

from seq2seq_hf.store.folder import WEIGHTS

WeightDtype = Literal["float32", "float16", "int8"]
Weights = Mapping[str, np.ndarray]
"""By parameter name, as stored. A tied matrix appears once."""

SCALE_SUFFIX = "_scale"
INT8_MAX = 127
_DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "I8": "i1", "U8": "u1"}
_TIED_NAMES = ("lm_head.weight", "encoder.embedding.tokens.weight", "decoder.embedding.tokens.weight")


def read_weights(model_directory: Path) -> dict[str, np.ndarray]:
    """Read the file into memory, so that it does not stay mapped."""
    weights = {}
    for name, tensor in safetensors.deserialize((model_directory / WEIGHTS).read_bytes()):
        array = np.frombuffer(tensor["data"], _DTYPES[tensor["dtype"]]).reshape(tensor["shape"])
        is_bfloat16 = tensor["dtype"] == "BF16"  # the upper half of an fp32; NumPy has no such type
        weights[name] = (array.astype(np.uint32) << 16).view(np.float32) if is_bfloat16 else array
    return weights


def copy_weights(model: Any) -> dict[str, np.ndarray]:
    """Copy the parameters of a torch `model`, in fp32, and its integer buffers."""
    weights = {name: parameter.detach().cpu().float().numpy().copy() for name, parameter in model.named_parameters()}
    state = model.state_dict()
    return weights | {name: state[name].cpu().numpy().copy() for name in state if not state[name].is_floating_point()}


def get_stored_dtype(model_directory: Path) -> WeightDtype:
    with safetensors.safe_open(model_directory / WEIGHTS, "numpy") as file:
        names = file.keys()
        dtypes = {file.get_slice(name).get_dtype() for name in names}
    return "int8" if "I8" in dtypes else "float16" if "F16" in dtypes else "float32"


def convert_weights(weights: Weights, weight_dtype: WeightDtype) -> dict[str, np.ndarray]:
    """Convert fp32 `weights` for storage. With int8, vectors stay in fp32."""
    converted = dict(weights)
    for name, array in weights.items():
        if array.dtype == np.float32 and weight_dtype == "float16":
            converted[name] = array.astype(np.float16)
        elif array.dtype == np.float32 and weight_dtype == "int8" and array.ndim == 2:
            converted[name], converted[name + SCALE_SUFFIX] = quantize_matrix(weights, name)
    return converted


def quantize_matrix(weights: Weights, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the int8 values `(rows, columns)` and scales `(rows,)`. Quantizing dequantized values loses nothing."""
    if weights[name].dtype == np.int8:
        return weights[name], weights[name + SCALE_SUFFIX]
    matrix = dequantize_weight(weights, name)
    peaks = np.abs(matrix).max(axis=1)
    scales = np.where(peaks > 0, peaks / INT8_MAX, 1).astype(np.float32)
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales


def dequantize_weight(weights: Weights, name: str) -> np.ndarray:
    """Return a parameter in fp32, however it is stored, and a uint8 buffer as it is."""
    array = weights[name]
    if array.dtype == np.int8:
        return array * weights[name + SCALE_SUFFIX][:, None]
    return array if array.dtype == np.uint8 else array.astype(np.float32, copy=False)


def get_head_name(weights: Weights) -> str:
    """Return the name under which the softmax layer's matrix is stored: an embedding's, if they are tied."""
    return next((name for name in _TIED_NAMES if name in weights), _TIED_NAMES[0])
