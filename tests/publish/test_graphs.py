import numpy as np
import pytest

from seq2seq_hf import Translator, export
from seq2seq_hf.translation.onnx_backend import onnxruntime
from seq2seq_hf.translation.options import Decoding
from tests.toys import ROOT


@pytest.mark.parametrize("model", ["en-fr", ROOT / "tests/store/format-1/translator"])
def test_exported_graphs_score_as_the_translator_does(model, tmp_path):
    directory, engine = export(model, tmp_path / "out") / "onnx", Translator.from_pretrained(model)._engines[0]
    encoder, decoder = (onnxruntime.InferenceSession(directory / name) for name in ("encoder.onnx", "decoder.onnx"))
    source_ids, row = engine.tokenizer.encode("Where is my coat?").ids, np.zeros(1, np.int32)
    outputs = encoder.run(None, {"source_ids": [source_ids], "lengths": [len(source_ids)]})
    inputs = {value.name: output for value, output in zip(encoder.get_outputs(), outputs, strict=True)}
    token_ids = row + engine.direction.start_id
    inputs |= {"token_ids": token_ids, "position": [0.0], "parents": row, "row_slots": row, "slot_rows": row[None]}
    batch = engine.get_backend().encode_source([source_ids], engine.direction, Decoding(do_sample=True))
    expected = batch.decode_step(token_ids, row, row, with_attention=False).logits
    np.testing.assert_allclose(decoder.run(["logits"], inputs)[0], expected, atol=1e-4)
