import pytest
import torch
from transformers import AutoModelForCausalLM

from seq2seq_hf import RnnForCausalLM, RnnLMConfig
from tests.toys import PAD, START

COMMA = 4
TEXT = [START, 10, 11, 12, COMMA, 13, 14, 15, 16, 17, COMMA, 18]


@pytest.fixture(params=[("lstm", 2), ("gru", 0), ("rnn", 1)])
def model(request):
    torch.manual_seed(0)
    cell, heads = request.param
    shape = {"vocab_size": 24, "hidden_size": 16, "cell": cell, "self_attention_heads": heads}
    config = RnnLMConfig(**shape, line_break_ids=[PAD, START, COMMA])
    model = RnnForCausalLM(config).eval()
    for weight in model.parameters():
        weight.data.add_(0.3 * torch.randn_like(weight))
    return model


def test_each_step_is_shown_the_tokens_above_the_next_one(model):
    above = model.get_tokens_above(torch.tensor([TEXT]), len(TEXT))[0].tolist()
    assert above[:4] == [[START, START]] * 4
    assert above[4:] == [[10, 11], [11, 12], [12, COMMA], *[[COMMA, COMMA]] * 3, [13, 14], [14, 15]]


def test_no_position_sees_a_later_token(model):
    whole = model(torch.tensor([TEXT])).logits
    for length in range(1, len(TEXT)):
        torch.testing.assert_close(model(torch.tensor([TEXT[:length]])).logits, whole[:, :length])


@pytest.mark.parametrize("beams", [1, 3])
def test_cached_generation_equals_uncached(model, beams):
    prompt, options = torch.tensor([TEXT]), {"num_beams": beams, "max_new_tokens": 15, "min_new_tokens": 15}
    assert model.generate(prompt, **options).tolist() == model.generate(prompt, use_cache=False, **options).tolist()


def test_padding_changes_nothing(model):
    batch = torch.tensor([[PAD] * 5 + TEXT[:7], TEXT])
    options = {"max_new_tokens": 10, "min_new_tokens": 10}
    together = model.generate(batch, attention_mask=batch != PAD, **options)
    assert together[0, 5:].tolist() == model.generate(torch.tensor([TEXT[:7]]), **options)[0].tolist()
    right = torch.tensor([TEXT[:7] + [PAD] * 5, TEXT])
    torch.testing.assert_close(model(right, right != PAD).logits[0, :7], model(right[1:]).logits[0, :7])


def test_the_loss_is_for_the_next_token(model):
    ids = torch.tensor([TEXT])
    output = model(ids, labels=ids)
    torch.testing.assert_close(output.loss, torch.nn.functional.cross_entropy(output.logits[0, :-1], ids[0, 1:]))


def test_reloaded_equals_saved(model, tmp_path):
    model.save_pretrained(tmp_path)
    ids = torch.tensor([TEXT])
    torch.testing.assert_close(AutoModelForCausalLM.from_pretrained(tmp_path)(ids).logits, model(ids).logits)
