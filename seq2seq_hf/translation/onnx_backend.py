"""The CPU backend: ONNX Runtime, on graphs that are built from the config and the weights.

Each session runs in its caller's thread, with no thread pool and no memory arena. A forked process therefore inherits
no dead thread and no held lock, and the engine runs batches in parallel instead.
"""

from __future__ import annotations

import functools
import os
from typing import Any

import numpy as np

from seq2seq_hf.store.loading import ModelData, build_mismatch_error
from seq2seq_hf.store.shortlists import Shortlist
from seq2seq_hf.store.weights import INT8_MAX, SCALE_SUFFIX
from seq2seq_hf.translation.backend import Sources, Step, pad_sources
from seq2seq_hf.translation.direction import Direction
from seq2seq_hf.translation.onnx_graphs import build_decoder, build_encoder
from seq2seq_hf.translation.onnx_layers import Precision
from seq2seq_hf.translation.onnx_writer import Graph
from seq2seq_hf.translation.options import Decoding

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is on by default, and only this turns it off before the import
import onnxruntime

_MIN_OCCUPANCY = 0.75  # below this fraction of unfinished sentences, copying the memory costs less than attending to it


class Session:
    """An ONNX Runtime session whose outputs are named."""

    def __init__(self, graph: Graph) -> None:
        buffers: dict[str, np.ndarray] = {}

        def locate(array: np.ndarray) -> tuple[str, int]:
            buffers[name := f"buffer_{len(buffers)}"] = array.reshape(-1).view(np.uint8)
            return name, 0

        model, options = graph.serialize(locate), onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 3  # errors
        if buffers:
            arrays = list(buffers.values())
            options.add_external_initializers_from_files_in_memory(list(buffers), arrays, list(map(len, arrays)))
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.input_names = {value.name for value in self._session.get_inputs()}
        self._output_names = [value.name for value in self._session.get_outputs()]

    def run(self, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return dict(zip(self._output_names, self._session.run(self._output_names, inputs), strict=True))


@functools.cache
def select_int8_precision() -> Precision:
    """Return int8 unless its products saturate here: on x86 without VNNI, pairs of them are summed in 16 bits."""
    graph, size = Graph("probe"), 32
    products = graph.add(
        "MatMulInteger", graph.add_input("rows", "uint8", [2, size]), np.full((size, size), INT8_MAX, np.int8)
    )
    graph.add_output("sums", graph.cast(products, "float32"), [2, size])
    sums = Session(graph).run({"rows": np.full((2, size), 255, np.uint8)})["sums"]
    return "int8" if (sums == 255 * INT8_MAX * size).all() else "uint8"


def select_common_ids(shortlist: Shortlist, direction: Direction) -> np.ndarray:
    """Return the tokens that every sentence scores, in order."""
    return np.union1d(direction.reserved_ids, shortlist.common).astype(np.int32)


class OnnxBackend:
    """A model with shortlists runs in int8, and any other in fp32. A pickled backend builds its sessions again."""

    batch_token_count = 1024  # a larger batch is hardly faster, and each thread holds one in memory
    is_single_threaded = True

    def __init__(self, data: ModelData) -> None:
        self._data = data
        self._common_ids: dict[str, np.ndarray] = {}
        self._sessions: dict[tuple[str, str], tuple[Session, set[str]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._data,)

    def prepare(self, direction: Direction) -> None:
        """Build the sessions for `direction` now, which also checks the weights against the config."""
        used_names = self._load_encoder()[1] | self._load_decoder(direction, True)[1]
        if unused_names := {name.removesuffix(SCALE_SUFFIX) for name in self._data.weights} - used_names:
            raise build_mismatch_error(self._data.name, min(unused_names))

    def encode_source(self, sources: Sources, direction: Direction, decoding: Decoding) -> OnnxDecoder:
        pad_id = self._data.config["pad_token_id"]
        source_ids, lengths = pad_sources(sources, pad_id)
        inputs = {"source_ids": source_ids, "lengths": lengths}
        if shortlist := None if decoding.do_sample else self._data.shortlists.get(direction.target):
            common_ids = self._get_common_ids(shortlist, direction)
            inputs["candidate_ids"] = _select_candidates(source_ids, shortlist, common_ids, pad_id)
            token_ids = np.hstack([np.tile(common_ids, (len(sources), 1)), inputs["candidate_ids"]])
            reserved_columns = common_ids.searchsorted(direction.reserved_ids)
        else:
            inputs |= {"candidate_ids": source_ids[:, :1]} if self._data.shortlists else {}  # required, and unused
            token_ids, reserved_columns = np.arange(self._data.config["vocab_size"])[None], direction.reserved_ids
        memory, session = self._load_encoder()[0].run(inputs), self._load_decoder(direction, bool(shortlist))[0]
        return OnnxDecoder(session, memory, decoding.num_beams, token_ids, reserved_columns)

    def _get_common_ids(self, shortlist: Shortlist, direction: Direction) -> np.ndarray:
        if direction.target not in self._common_ids:
            self._common_ids[direction.target] = select_common_ids(shortlist, direction)
        return self._common_ids[direction.target]

    def _get_precision(self) -> Precision:
        return select_int8_precision() if self._data.shortlists else "float32"

    def _load_encoder(self) -> tuple[Session, set[str]]:
        if (key := ("encoder", "")) not in self._sessions:
            layers = build_encoder(self._data, self._get_precision(), bool(self._data.shortlists))
            self._sessions[key] = Session(layers.graph), layers.used_names
        return self._sessions[key]

    def _load_decoder(self, direction: Direction, with_shortlist: bool) -> tuple[Session, set[str]]:
        shortlist = self._data.shortlists.get(direction.target) if with_shortlist else None
        if (key := ("decoder", direction.target if shortlist else "")) not in self._sessions:
            common_ids = self._get_common_ids(shortlist, direction) if shortlist else None
            layers = build_decoder(self._data, self._get_precision(), common_ids)
            self._sessions[key] = Session(layers.graph), layers.used_names
        return self._sessions[key]


class OnnxDecoder:
    """One batch. `column_ids` `(batch or 1, columns)` are the tokens that each sentence scores."""

    def __init__(
        self,
        session: Session,
        encoded: dict[str, np.ndarray],
        beam_count: int,
        column_ids: np.ndarray,
        reserved_columns: np.ndarray,
    ) -> None:
        self._session, self._beam_count, self._column_ids = session, beam_count, column_ids
        self.reserved_columns = reserved_columns
        self._state, self._position = encoded.pop("state"), 0
        self._memory = {name: array for name, array in encoded.items() if name in session.input_names}
        self._resident = np.arange(len(self._state))  # the sentences that `_memory` still holds
        self._assign_rows(self._resident)

    def decode_step(
        self, token_ids: np.ndarray, parents: np.ndarray, sentences: np.ndarray, with_attention: bool
    ) -> Step:
        if sentences.tobytes() != self._assignment:
            self._assign_rows(sentences)
        inputs = self._inputs | {"token_ids": token_ids, "parents": parents, "state": self._state}
        if "position" in self._session.input_names:
            inputs["position"] = np.array([self._position], np.float32)
        outputs = self._session.run(inputs)
        self._state, self._position, attention = outputs["next_state"], self._position + 1, None
        if with_attention and "attention" in outputs:
            attention = outputs["attention"].mean(axis=1)
            attention = attention.reshape(-1, attention.shape[-1])[inputs["row_slots"]]
        return Step(outputs["logits"], outputs["log_probs"], self._row_column_ids, attention)

    def _assign_rows(self, sentences: np.ndarray) -> None:
        """Compute what depends only on which sentence each row belongs to."""
        rows = np.arange(len(sentences))
        beams = rows - sentences.searchsorted(sentences)
        if len(unfinished := sentences[beams == 0]) < _MIN_OCCUPANCY * len(self._resident):
            kept, self._resident = self._resident.searchsorted(unfinished), unfinished
            self._memory = {name: array[kept] for name, array in self._memory.items()}
        self._assignment, self._inputs = sentences.tobytes(), dict(self._memory)
        if self._memory:
            indices = self._resident.searchsorted(sentences)
            slot_rows = np.zeros((len(self._resident), self._beam_count), np.int32)
            slot_rows[indices, beams] = rows
            self._inputs |= {"slot_rows": slot_rows, "row_slots": (indices * self._beam_count + beams).astype(np.int32)}
        if len(self._column_ids) > 1:
            self._row_column_ids = self._column_ids[sentences]
        else:
            self._row_column_ids = np.broadcast_to(self._column_ids, (len(rows), self._column_ids.shape[1]))


def _select_candidates(source_ids: np.ndarray, shortlist: Shortlist, common_ids: np.ndarray, pad_id: int) -> np.ndarray:
    """Return each source's tokens and their likely translations `(batch, candidates)`: sorted, unique and padded."""
    vocab_size = len(shortlist.candidates)
    rare_ids = np.arange(vocab_size, dtype=np.int32)
    rare_ids[common_ids] = rare_ids[0] = vocab_size  # which sorts last; 0 pads the shortlist
    translations = np.where((source_ids == pad_id)[..., None], 0, shortlist.candidates[source_ids])
    candidates = np.sort(rare_ids[np.hstack([source_ids, translations.reshape(len(source_ids), -1)])])
    candidates[:, 1:][candidates[:, 1:] == candidates[:, :-1]] = vocab_size
    candidates.sort()
    candidates = candidates[:, : max((candidates < vocab_size).any(axis=0).sum(), 1)]
    return np.where(candidates < vocab_size, candidates, np.int32(pad_id))
