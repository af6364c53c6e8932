import json
import shutil

import pytest
from safetensors.torch import load_file, save_file

from seq2seq_hf import Poet, Translator, UserError
from seq2seq_hf.store.folder import SHIPPED, shipped_models


@pytest.fixture
def folder(toy_folder, tmp_path):
    return shutil.copytree(toy_folder, tmp_path / "model")


def edit_config(folder, **changes):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))


def drop_a_weight(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["lm_head.bias"]
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "tokenizer.json").unlink(), "lacks tokenizer.json"),
        (lambda folder: (folder / "tokenizer.json").write_text("{}"), "in tokenizer.json.*Copy the model again"),
        (lambda folder: (folder / "config.json").write_text("{"), "Cannot load"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "in model.safetensors.*Copy the"),
        (lambda folder: edit_config(folder, model_type="t5"), "'t5' model, not one made by"),
        (lambda folder: edit_config(folder, format_version=3), "format 3.*Upgrade"),
        (lambda folder: edit_config(folder, hidden_size=32), "does not match"),
        (lambda folder: (folder / "generation_config.json").write_text("{"), "in generation_config.json"),
        (lambda folder: (folder / "tokenizer_config.json").write_text("[]"), "tokenizer_config.json"),
        (lambda folder: (folder / "shortlists.safetensors").write_bytes(b"cut"), "in shortlists.safetensors"),
        (drop_a_weight, "does not match config.json at lm_head.bias"),
    ],
)
def test_a_damaged_model_is_a_clear_error(folder, damage, message):
    damage(folder)
    with pytest.raises(UserError, match=message):
        Translator.from_pretrained(folder)


@pytest.mark.parametrize(("name", "message"), [("en-xx", "shipped model: .*en-fr"), ("nobody/nothing", "from the Hub")])
def test_an_unknown_model_is_a_clear_error(name, message):
    with pytest.raises(UserError, match=message):
        Translator.from_pretrained(name)


def test_the_wrong_kind_of_model_is_a_clear_error(toy_folder, toy_poet_folder):
    with pytest.raises(UserError, match="is a poem model, not a translator"):
        Translator.from_pretrained(toy_poet_folder)
    with pytest.raises(UserError, match="is a translator, not a poem model"):
        Poet.from_pretrained(toy_folder)


def test_ones_own_folder_comes_before_a_shipped_name(folder, monkeypatch):
    monkeypatch.chdir(folder.rename(folder.with_name("en-fr")).parent)
    assert Translator.from_pretrained("en-fr").model.config.hidden_size == 64


def test_saving_a_loaded_model_keeps_all_that_it_knows(folder, tmp_path):
    first = Translator.from_pretrained(folder)
    first.model.save_pretrained(tmp_path / "again")
    first.tokenizer.save_pretrained(tmp_path / "again")
    shutil.rmtree(folder)
    texts = ["MY SISTER DOESN’T WANT TO SWIM.", "Zoë wants to swim."]
    assert Translator.from_pretrained(tmp_path / "again").translate(texts) == first.translate(texts)


def test_each_shipped_model_is_at_most_12_mb():
    sizes = [sum(file.stat().st_size for file in (SHIPPED / name).iterdir()) for name in shipped_models()]
    assert 0 < max(sizes) <= 12_000_000
