"""Choosing the backend that runs a Translator's current weights."""

import os
from typing import Any

import numpy as np

from seq2seq_hf.errors import UserError
from seq2seq_hf.store.loading import ModelData, build_model, build_tokenizer
from seq2seq_hf.store.weights import copy_weights
from seq2seq_hf.translation.backend import Backend
from seq2seq_hf.translation.onnx_backend import OnnxBackend

_MAX_DEFAULT_THREADS = 8  # more would mostly wait for the interpreter lock


class Runtime:
    """Holds `data` and, once someone has given or requested them, the transformers `model` and `tokenizer`.

    From then on the model is the source of truth, since its owner can train or move it. On a CPU, a checksum of its
    weights tells when the graphs are stale.
    """

    def __init__(self, data: ModelData, model: Any = None, tokenizer: Any = None) -> None:
        self.data, self.onnx_backend = data, OnnxBackend(data)
        self._model, self._tokenizer = model, tokenizer
        self._checksums = _compute_checksums(model) if model is not None else []

    def get_model(self) -> Any:
        if self._model is None:
            model = build_model(self.data)
            self._checksums, self._model = _compute_checksums(model), model
        return self._model

    def get_tokenizer(self) -> Any:
        if self._tokenizer is None:
            self._tokenizer = build_tokenizer(self.data)
        return self._tokenizer

    def get_generation_config(self) -> dict[str, Any]:
        return self.data.generation_config if self._model is None else vars(self._model.generation_config)

    def get_backend(self) -> Backend:
        if self._model is None:
            return self.onnx_backend
        if self._model.device.type != "cpu":
            from seq2seq_hf.translation.torch_backend import TorchBackend

            return TorchBackend(self._model)
        if (checksums := _compute_checksums(self._model)) != self._checksums:
            # The new weights may have learned words that the shortlists lack.
            config, weights = self._model.config.to_dict(), copy_weights(self._model)
            self.data = self.data._replace(config=config, weights=weights, shortlists={})
            self.onnx_backend, self._checksums = OnnxBackend(self.data), checksums
        return self.onnx_backend


def resolve_thread_count(threads: int | None) -> int:
    """Return `threads` or, by default, `OMP_NUM_THREADS` or the number of cores that this process may use."""
    if threads is None:
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return (int(limit) if limit.isdecimal() else 0) or min(os.process_cpu_count() or 1, _MAX_DEFAULT_THREADS)
    if not isinstance(threads, int) or threads < 1:
        raise UserError(f"threads is {threads!r}: it should be an integer, at least 1.")
    return threads


def _compute_checksums(model: Any) -> list[int]:
    """Sum each parameter's bits. torch's version counters would be faster, but miss a change made through `.data`."""
    if model.device.type != "cpu":
        return []
    arrays = (parameter.detach().float().numpy() for parameter in model.parameters())
    return [int(array.view(np.uint32).sum(dtype=np.uint32)) for array in arrays]
