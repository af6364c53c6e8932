"""A translator's ONNX graphs as files. They share one file of weights, in which each tensor appears once."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from seq2seq_hf.store.loading import ModelData
from seq2seq_hf.translation.onnx_graphs import build_decoder, build_encoder
from seq2seq_hf.translation.onnx_layers import Precision

GRAPHS_DIRECTORY, ENCODER, DECODER, GRAPH_WEIGHTS = "onnx", "encoder.onnx", "decoder.onnx", "weights.bin"
_ALIGNMENT_BYTES = 64


def write_graphs(data: ModelData, directory: Path, decoders: Mapping[str, np.ndarray | None] | None = None) -> None:
    """Write the graphs that `Translator` runs, in a form that is exact on every CPU.

    `decoders` maps file names to a shortlist's common ids, or to None for the whole vocabulary, which is the default.
    """
    precision: Precision = "uint8" if data.shortlists else "float32"
    decoders = decoders or {DECODER: None}
    with_candidates = any(common_ids is not None for common_ids in decoders.values())
    graphs = {ENCODER: build_encoder(data, precision, with_candidates).graph}
    for name, common_ids in decoders.items():
        graphs[name] = build_decoder(data, precision, common_ids).graph
    directory.mkdir(parents=True, exist_ok=True)
    offsets: dict[bytes, int] = {}
    with (directory / GRAPH_WEIGHTS).open("wb") as file:

        def locate(array: np.ndarray) -> tuple[str, int]:
            if (digest := hashlib.sha256(array.data).digest()) not in offsets:
                offsets[digest] = file.tell()
                file.write(array.tobytes() + bytes(-array.nbytes % _ALIGNMENT_BYTES))
            return GRAPH_WEIGHTS, offsets[digest]

        for name, graph in graphs.items():
            (directory / name).write_bytes(graph.serialize(locate))
