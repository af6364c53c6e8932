import pickle

import pytest
import torch

from seq2seq_hf import Poet, RnnForCausalLM, RnnLMConfig
from seq2seq_hf.poetry.backends import OnnxBackend, TorchBackend
from seq2seq_hf.poetry.tokens import PoemTokens, train_poem_tokenizer

TEXT = "白日依山盡，黃河入海流。"
SHAPES = {
    "default": {"self_attention_heads": 2},
    "format-1": {},
    "narrow-embedding": {"cell": "rnn", "embedding_size": 8, "self_attention_heads": 1},
    "classic": {"cell": "gru", "residual": False, "reads_line_above": False, "tie_word_embeddings": False},
}


def create_poet(**shape):
    torch.manual_seed(0)
    tokenizer = train_poem_tokenizer([TEXT], 100)
    line_breaks = PoemTokens(tokenizer).line_breaks
    config = RnnLMConfig(vocab_size=len(tokenizer), hidden_size=16, line_break_ids=line_breaks, **shape)
    poet = Poet(RnnForCausalLM(config), tokenizer)
    for weight in poet.model.parameters():
        weight.data.add_(0.2 * torch.randn_like(weight))
    return poet


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), (None, 0.15)])
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@torch.inference_mode()
def test_onnx_steps_equal_pytorchs_after_padded_prompts(shape, precision, tolerance):
    poet = create_poet(**shape)
    prompts = poet.tokenizer(["《白日》", ""], padding=True, return_tensors="pt")
    expected_cache = cache = poet.model(**prompts).cache
    backend = OnnxBackend(poet.model, poet.tokenizer, precision)
    for token in PoemTokens(poet.tokenizer).encode(TEXT):
        expected, expected_cache = TorchBackend(poet.model).decode_step(torch.full((2, 1), token), expected_cache)
        actual, cache = backend.decode_step(torch.full((2, 1), token), cache)
        torch.testing.assert_close(actual, expected, atol=tolerance, rtol=0)


def test_a_poet_follows_changes_to_its_model_and_can_be_pickled():
    poet = create_poet()
    before = poet.compose("free", seed=1)
    assert pickle.loads(pickle.dumps(poet)).compose("free", seed=1) == before
    with torch.no_grad():
        poet.model.lm_head.bias[poet.tokenizer.vocab["海"]] = -1e6
    assert "海" in str(before) and "海" not in str(poet.compose("free", seed=1))
