"""The ONNX graphs against the torch model that they mirror."""

import itertools

import numpy as np
import onnx
import pytest
import torch

from seq2seq_hf.store.shortlists import Shortlist
from seq2seq_hf.translation import onnx_backend
from seq2seq_hf.translation.onnx_backend import OnnxBackend
from seq2seq_hf.translation.onnx_graphs import build_decoder, build_encoder
from seq2seq_hf.translation.options import Decoding
from seq2seq_hf.translation.torch_backend import TorchBackend
from tests.toys import END, SHAPES, START, VARIANTS, random_model
from tests.translation.factories import build_direction, build_model_data

DIRECTION = build_direction()
ALL_SHAPES = SHAPES | VARIANTS | {"classic-gru": VARIANTS["classic"] | {"cell": "gru", "attention": "additive"}}


def build_sources(lengths, vocab_size=24):
    return [[*np.random.default_rng(length).integers(6, vocab_size, length).tolist(), END] for length in lengths]


def build_shortlists(vocab_size=24):
    return {"b": Shortlist(np.arange(6, 12), np.random.default_rng(0).integers(0, vocab_size, (vocab_size, 2)))}


def decode_forced(backend, sources, target_ids=(START, 7, 9, 11), **options):
    """Return the last step after the same `target_ids` for each source."""
    decoder, rows = (
        backend.encode_source(sources, DIRECTION, Decoding(**options)),
        np.arange(len(sources), dtype="int32"),
    )
    return [decoder.decode_step(np.full_like(rows, token_id), rows, rows, True) for token_id in target_ids][-1]


@pytest.mark.parametrize("shape", ALL_SHAPES)
def test_graphs_equal_the_model_in_fp32_and_are_close_in_int8(shape):
    model, sources = random_model(**ALL_SHAPES[shape]), build_sources([9, 1, 4])
    expected = decode_forced(TorchBackend(model), sources, do_sample=True)
    actual = decode_forced(OnnxBackend(build_model_data(model)), sources)
    np.testing.assert_allclose(actual.logits, expected.logits, atol=1e-4)
    np.testing.assert_allclose(actual.log_probs, expected.log_probs, atol=1e-4)
    if expected.attention is not None:
        np.testing.assert_allclose(actual.attention, expected.attention, atol=1e-5)
    backend = OnnxBackend(build_model_data(model, build_shortlists()))
    backend.prepare(DIRECTION)
    for options in ({}, {"do_sample": True}):
        step = decode_forced(backend, sources, **options)
        errors = (step.logits - np.take_along_axis(expected.logits, step.token_ids, 1))[np.isfinite(step.logits)]
        assert 0 < errors.std() < 0.1 * expected.logits.std()


@pytest.mark.parametrize("shape", ["lstm-multihead", "gru-additive", "rnn-none"])
@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_graphs_are_valid_onnx(shape, precision, tmp_path):
    data = build_model_data(random_model(**SHAPES[shape]))
    (tmp_path / "weights").write_bytes(bytes(2**16))
    for layers in (build_encoder(data, precision), build_decoder(data, precision)):
        (tmp_path / "model.onnx").write_bytes(layers.graph.serialize(lambda _: ("weights", 0)))
        onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)


@pytest.mark.parametrize("num_beams", [1, 4])
def test_int8_logits_are_bit_identical_alone_and_in_a_batch(num_beams):
    model = random_model(vocab_size=300, hidden_size=96)
    backend = OnnxBackend(build_model_data(model, build_shortlists(300)))
    sources = build_sources([70, 33, 18, 9, 7, 4, 2, 1], 300)
    batch = decode_forced(backend, sources, num_beams=num_beams)
    for row, source in enumerate(sources):
        alone = decode_forced(backend, [source], num_beams=num_beams)
        column_count = alone.logits.shape[1]
        np.testing.assert_array_equal(batch.token_ids[row, :column_count], alone.token_ids[0])
        np.testing.assert_array_equal(batch.logits[row, :column_count], alone.logits[0])
        assert np.isneginf(batch.logits[row, column_count:]).all()


def test_a_sentence_scores_the_common_tokens_its_own_and_their_candidates_once_each():
    shortlists, sources = build_shortlists(300), build_sources([12, 1, 5], 300)
    step = decode_forced(OnnxBackend(build_model_data(random_model(vocab_size=300), shortlists)), sources)
    for source, token_ids, logits in zip(sources, step.token_ids, step.logits, strict=True):
        expected = {*range(12), *source, *itertools.chain(*shortlists["b"].candidates[source])}
        assert sorted(token_ids[np.isfinite(logits)]) == sorted(expected)


def test_the_largest_int8_products_do_not_saturate(monkeypatch):
    model = random_model(hidden_size=64)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.copy_(parameter.sign() * 0.2 if parameter.ndim == 2 else parameter)  # every value becomes ±127
    data, sources = build_model_data(model, build_shortlists()), build_sources([9, 4])
    selected = decode_forced(OnnxBackend(data), sources)
    monkeypatch.setattr(onnx_backend, "select_int8_precision", lambda: "uint8")  # which is exact on every CPU
    np.testing.assert_array_equal(selected.logits, decode_forced(OnnxBackend(data), sources).logits)


def test_signed_matrices_equal_unsigned_ones_where_no_sum_can_saturate(monkeypatch):
    """This runs the graphs of a CPU with VNNI on any CPU."""
    data, steps = build_model_data(random_model(), build_shortlists()), []
    weights = dict(data.weights)
    for name, array in data.weights.items():
        if array.ndim == 2:
            weights[name], weights[f"{name}_scale"] = np.rint(array * 20).astype("int8"), np.full(len(array), 0.05, "f")
    for precision in ("int8", "uint8"):
        monkeypatch.setattr(onnx_backend, "select_int8_precision", lambda precision=precision: precision)
        steps.append(decode_forced(OnnxBackend(data._replace(weights=weights)), build_sources([9, 4])))
    np.testing.assert_array_equal(steps[0].logits, steps[1].logits)


def test_the_torch_backend_uses_no_dropout_and_leaves_a_model_in_training():
    model, sources = random_model(dropout=0.5), build_sources([5])
    expected = decode_forced(TorchBackend(model), sources)
    np.testing.assert_array_equal(decode_forced(TorchBackend(model.train()), sources).logits, expected.logits)
    assert model.training
