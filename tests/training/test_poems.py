import math
import random

import pytest
import torch
from safetensors.torch import load_file
from transformers import TrainerCallback

from seq2seq_hf import Poet, UserError, evaluate_poet, train
from seq2seq_hf.poetry.line_filter import LineFilter, hash_corpus
from seq2seq_hf.poetry.tokens import PoemTokens
from seq2seq_hf.text.chinese import to_simplified
from seq2seq_hf.training.poems.examples import sample_keywords
from tests.toys import toy_poems

HELD_OUT = toy_poems(1100)[1000:]
TINY = {"task": "poem", "steps": 10, "evaluations": 2, "model": {"hidden_size": 16, "dropout": 0.1}}


def test_the_model_learns_to_answer_the_line_above(toy_poet_folder):
    # Half of the characters are one of 16, and the others follow from the line above: 4 if that is learned, else 16.
    poet = Poet.from_pretrained(toy_poet_folder)
    assert 3 < evaluate_poet(poet, HELD_OUT)["perplexity"] < 5


def test_training_records_its_lines_in_the_filter(toy_poet_folder):
    line_filter = LineFilter(Poet.from_pretrained(toy_poet_folder).model.line_filter.numpy())
    assert line_filter.contains(hash_corpus(text for _, text in toy_poems(1000))).mean() > 0.85  # the rest are dev
    assert line_filter.contains(hash_corpus(text for _, text in HELD_OUT)).mean() < 0.15


@pytest.mark.slow
def test_a_keyword_makes_the_poems_that_contain_it_likelier(tmp_path):
    settings = {"steps": 700, "evaluations": 1, "model": {"hidden_size": 48, "decoder_layers": 2}}
    poet = Poet.from_pretrained(train(data=toy_poems(1000), task="poem", out=tmp_path / "out", **settings).folder)
    tokens = PoemTokens(poet.tokenizer)

    def compute_loss(text, keyword):
        prompt = tokens.prompt(keywords=[keyword])
        ids = torch.tensor([prompt + tokens.encode(text)])
        return poet.model(ids, labels=ids.masked_fill(torch.arange(ids.shape[1]) < len(prompt), -100)).loss.item()

    texts = [text for _, text in HELD_OUT[:40]]
    own = sum(compute_loss(text, text[12:14]) for text in texts)
    others = sum(compute_loss(text, other[12:14]) for text, other in zip(texts, reversed(texts), strict=True))
    assert own < 0.99 * others


def test_keywords_are_words_from_distinct_lines():
    lines, rng = ["白日依山盡", "黃河入海流"], random.Random(0)
    samples = [sample_keywords(lines, rng) for _ in range(200)]
    pairs = {word for words in samples for word in words if len(word) == 2}
    assert pairs == {"白日", "依山", "山盡", "黃河", "入海", "海流"}
    assert all(sum(word in line for word in words) <= 1 for words in samples for line in lines)


def test_perplexity_counts_each_chinese_character_and_nothing_else(toy_poet_folder):
    poet, text = Poet.from_pretrained(toy_poet_folder), "天山風雲花，地水雨月𠮷。"
    ids = poet.tokenizer(text, return_tensors="pt").input_ids
    losses = torch.nn.functional.cross_entropy(poet.model(ids).logits[0, :-1], ids[0, 1:], reduction="none").tolist()
    expected = math.exp(sum(losses[:5] + losses[6:11]) / 10)
    for poem in (text, to_simplified(text)):
        scores = evaluate_poet(poet, [("題", poem)])
        assert scores == {"perplexity": pytest.approx(expected, rel=1e-4), "poems": 1, "characters": 10, "unknown": 1}


def test_a_simplified_corpus_teaches_the_same_characters(toy_poet_folder, tmp_path):
    poems = [(title, to_simplified(text)) for title, text in toy_poems(100)]
    folder = train(data=poems, out=tmp_path / "out", **TINY).folder
    assert {"風", "東", "綠"} <= set(Poet.from_pretrained(folder).tokenizer.vocab) - {"风"}


def test_fine_tuning_adds_new_characters_and_keeps_what_was_learned(toy_poet_folder, tmp_path):
    poems = [*toy_poems(50), ("鶴", "白鶴入青松，黃鸝鳴翠柳。")]
    folder = train(data=poems, task="poem", start_from=toy_poet_folder, steps=2, out=tmp_path / "out").folder
    poet = Poet.from_pretrained(folder)
    assert poet.compose("free", start="白鹤").lines[0].startswith("白鹤")
    assert evaluate_poet(poet, HELD_OUT)["perplexity"] < 8


def test_resumed_equals_uninterrupted(tmp_path):
    class Crash(TrainerCallback):
        def on_step_begin(self, args, state, control, **_):
            if state.global_step == 7:
                raise KeyError

    settings = {"data": toy_poems(300), "checkpoint_seconds": 0, **TINY}
    with pytest.raises(KeyError):
        train(out=tmp_path / "resumed", callbacks=[Crash()], **settings)
    resumed, whole = (
        load_file(train(out=tmp_path / n, **settings).folder / "model.safetensors") for n in ("resumed", "whole")
    )
    torch.testing.assert_close(resumed, whole, atol=0, rtol=0)


@pytest.mark.parametrize("cell", ["rnn", "gru", "lstm"])
def test_the_classic_recipe_writes_from_a_first_character(cell, tmp_path):
    result = train(
        "classic-poems", data=toy_poems(300), steps=20, evaluations=1, model={"cell": cell}, out=tmp_path / "out"
    )
    assert result.metrics["dev"]["perplexity"] < 35
    assert Poet.from_pretrained(result.folder).compose("free", start="春").lines[0][0] == "春"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"source": "en"}, "source does not apply to the task poem"),
        ({"model": {"attention": "none"}}, "no setting 'model.attention'"),
        ({"start_from": "en-fr"}, "is a translator, not a poem model"),
    ],
)
def test_a_translators_setting_is_refused(settings, message, tmp_path):
    with pytest.raises(UserError, match=message):
        train(data=toy_poems(5), task="poem", out=tmp_path / "out", **settings)
