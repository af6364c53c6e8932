import pytest

from seq2seq_hf import Translator, train
from seq2seq_hf.training.recipe import load_recipe
from tests.toys import example_pairs


@pytest.mark.parametrize("cell", ["lstm", pytest.param("rnn", marks=pytest.mark.slow)])
def test_twelve_words_are_learned_and_near_spellings_follow(cell, tmp_path):
    translator = Translator.from_pretrained(train("classic-words-en-zh", model={"cell": cell}, out=tmp_path).folder)
    words = dict(load_recipe("classic-words-en-zh", {"out": tmp_path}).data[0]) | {"mman": "男人", "woman": "女人"}
    assert len(words) == 14
    assert dict(zip(words, translator.translate(words), strict=True)) == words


@pytest.mark.parametrize("name", ["classic-char-en-fr", "classic-word-en-de"])
def test_a_classic_translator_trains(name, tmp_path):
    settings = {"data": example_pairs(300), "target": "fr", "steps": 12, "evaluations": 1, "model": {"hidden_size": 32}}
    losses = [entry["loss"] for entry in train(name, out=tmp_path, **settings).metrics["history"] if "loss" in entry]
    assert losses[-1] < losses[0] - 0.1
