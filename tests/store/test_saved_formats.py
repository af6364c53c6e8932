"""`format-1/` holds two models and a stopped run, as the first release saved them. Never write it anew."""

import json
import shutil
from pathlib import Path

import pytest

from seq2seq_hf import Poet, Translator, UserError, evaluate_poet, train

SAVED = Path(__file__).with_name("format-1")
EXPECTED = json.loads((SAVED / "expected.json").read_bytes())


def test_a_translator_in_format_1_opens_whole():
    translator = Translator.from_pretrained(SAVED / "translator")
    pair = translator.tokenizer(EXPECTED["source"], text_target=EXPECTED["target"], return_tensors="pt")
    assert translator.model(**pair).loss.item() == pytest.approx(EXPECTED["loss"], rel=1e-3)
    assert translator.directions == [("en", "fr"), ("fr", "en")]
    assert "Zoë" in translator.translate("Zoë wants a book.")


def test_a_poem_model_in_format_1_opens_whole():
    scores = evaluate_poet(Poet.from_pretrained(SAVED / "poet"), [("", EXPECTED["poem"])])
    assert scores["perplexity"] == pytest.approx(EXPECTED["perplexity"], rel=1e-3)


def test_a_run_in_format_1_resumes(tmp_path, capsys):
    out = shutil.copytree(SAVED / "translator", tmp_path / "run")
    with pytest.raises(UserError, match="seed was 1, and is now 2"):
        train(SAVED / "recipe.yaml", data=SAVED / "pairs.tsv", out=out, seed=2)
    with pytest.raises(UserError, match="the corpora"):
        train(SAVED / "recipe.yaml", data=[("Hello.", "Bonjour.")], out=out)
    assert train(SAVED / "recipe.yaml", data=SAVED / "pairs.tsv", out=out).metrics["steps"] == 200
    assert "Resuming from step 196" in capsys.readouterr().err
