import json

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from seq2seq_hf import train_tokenizer
from seq2seq_hf.model.configuration import FORMAT_VERSION
from seq2seq_hf.store.loading import FORMAT_VERSIONS, Saved, load_model
from seq2seq_hf.store.saving import save_model
from seq2seq_hf.store.shortlists import Shortlist
from seq2seq_hf.store.weights import get_stored_dtype, read_weights
from tests.toys import ROOT, VARIANTS, random_model

FORMAT_1 = ROOT / "tests/store/format-1"


def build_saved(**shape):
    tokenizer = train_tokenizer(["some words to learn from"] * 2, vocab_size=40, languages=["en", "fr"])
    shortlist = Shortlist(np.arange(20), np.full((len(tokenizer), 1), 30))
    return Saved(random_model(vocab_size=len(tokenizer), **shape), tokenizer, {"fr": shortlist})


def assert_same_parameters(model, expected_model):
    assert model.state_dict().keys() == expected_model.state_dict().keys()
    for name, expected in expected_model.state_dict().items():
        assert torch.equal(model.state_dict()[name], expected), name


@pytest.mark.parametrize("shape", [{}, {"attention": "additive", "cell": "gru"}, *VARIANTS.values()])
def test_int8_storage_is_within_half_a_step_and_loads_alike_in_transformers(shape, tmp_path):
    saved = build_saved(**shape)
    save_model(saved, tmp_path, "int8")
    loaded = load_model(tmp_path)
    assert get_stored_dtype(tmp_path) == "int8" and list(loaded.shortlists) == ["fr"]
    for (name, actual), expected in zip(loaded.model.named_parameters(), saved.model.parameters(), strict=True):
        tolerance = expected.abs().amax(-1, keepdim=True) / 253 if expected.ndim == 2 else 0
        assert ((actual - expected).abs() <= tolerance).all(), name
    model, report = AutoModelForSeq2SeqLM.from_pretrained(tmp_path, output_loading_info=True)
    assert not any(report.values())
    assert_same_parameters(model, loaded.model)


def test_a_dequantized_model_saves_again_without_loss(tmp_path):
    first, second, plain = (tmp_path / name for name in ("first", "second", "plain"))
    save_model(build_saved(), first, "int8")
    save_model(load_model(first), second, "int8")
    for name, expected in read_weights(first).items():
        np.testing.assert_allclose(read_weights(second)[name], expected, rtol=1e-6)
    model = AutoModelForSeq2SeqLM.from_pretrained(first)
    model.save_pretrained(plain)
    assert get_stored_dtype(plain) == "float32"
    assert_same_parameters(AutoModelForSeq2SeqLM.from_pretrained(plain), model)


def test_a_poem_model_in_format_1_is_saved_in_format_2_with_int8(tmp_path):
    save_model(load_model(FORMAT_1 / "poet"), tmp_path, "int8")
    assert (
        json.loads((tmp_path / "config.json").read_bytes())["format_version"] == FORMAT_VERSION == FORMAT_VERSIONS[-1]
    )
    assert_same_parameters(AutoModelForCausalLM.from_pretrained(tmp_path), load_model(tmp_path).model)


def test_bfloat16_weights_load(tmp_path):
    model, tokenizer, _ = build_saved()
    for part in (model.bfloat16(), tokenizer):
        part.save_pretrained(tmp_path)
    assert_same_parameters(load_model(tmp_path).model, model.float())


@pytest.mark.parametrize("name", ["translator", "poet"])
def test_the_tokenizer_equals_that_of_transformers(name, tmp_path):
    tokenizer, expected = load_model(FORMAT_1 / name).tokenizer, AutoTokenizer.from_pretrained(FORMAT_1 / name)
    tokenizer.save_pretrained(tmp_path)
    for actual in (tokenizer, AutoTokenizer.from_pretrained(tmp_path)):
        assert actual.backend_tokenizer.to_str() == expected.backend_tokenizer.to_str()
        assert actual.all_special_tokens == expected.all_special_tokens
        assert actual(["a </s> 春", "b"], padding=True).data == expected(["a </s> 春", "b"], padding=True).data
        expected("which turns padding off again")
