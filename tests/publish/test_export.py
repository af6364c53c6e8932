import json
import shutil

import pytest
from huggingface_hub import ModelCard, SpaceCard
from transformers import Seq2SeqTrainingArguments

from seq2seq_hf import RnnTrainer, Translator, UserError, deploy, export, push, train
from seq2seq_hf.store.facts import Facts
from seq2seq_hf.store.folder import MODEL_FILES, SHIPPED
from seq2seq_hf.store.loading import load_model
from tests.toys import ROOT, example_pairs

DATA_FILES = {*MODEL_FILES, "README.md", "metrics.json", "recipe.yaml", "curves.png", "seq2seq-hf.json"}
DATA_FILES |= {"onnx/encoder.onnx", "onnx/decoder.onnx", "onnx/weights.bin"}


@pytest.fixture
def cluttered(toy_folder, tmp_path):
    folder = shutil.copytree(toy_folder, tmp_path / "secret-place" / "mine")
    for name in (".env", "corpus.tsv", "training_args.bin", "seq2seq.py", "README.md", "checkpoints/optimizer.pt"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("secret")
    return folder


def files_in(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_only_known_files_leave_and_no_path_with_them(cluttered, tmp_path):
    files = files_in(export(cluttered, tmp_path / "out"))
    code = {name: content for name, content in files.items() if name.endswith(".py")}
    assert set(files) - set(code) == DATA_FILES
    assert code["seq2seq.py"] == (ROOT / "seq2seq_hf/model/seq2seq.py").read_bytes() and "pipeline.py" in code
    assert not [name for name, content in files.items() if b"secret" in content or bytes(tmp_path) in content]


def test_paths_that_were_added_to_the_recipe_stay_behind(cluttered, tmp_path):
    with (cluttered / "recipe.yaml").open("a") as recipe:
        recipe.write(
            "data: /secret/pairs.tsv\nfrom: /secret/base\ntest: /secret/test.tsv\ncorpora: [{file: secret/*}]\n"
        )
    recipe = (export(cluttered, tmp_path / "out") / "recipe.yaml").read_text()
    assert "secret" not in recipe and "source: en" in recipe


def test_space_carries_every_file_of_the_package_and_states_terms(tmp_path):
    deploy("someone/demo", "en-de", dry_run=tmp_path)
    excluded_directories = {"pretrained", "__pycache__", "node_modules"}
    paths = (file.relative_to(ROOT) for file in (ROOT / "seq2seq_hf").rglob("[!.]*") if file.is_file())
    assert [
        path for path in paths if excluded_directories.isdisjoint(path.parts) and not (tmp_path / path).exists()
    ] == []
    assert "non-commercial use only: en-de" in (tmp_path / "README.md").read_text(encoding="utf-8")
    assert "['en-de']" in (tmp_path / "app.py").read_text()


def test_edits_to_an_exported_card_survive_another_export(toy_folder, tmp_path):
    card = export(toy_folder, tmp_path / "first") / "README.md"
    card.write_text(card.read_text(encoding="utf-8") + "\n## Thanks\n\nTo all.\n", encoding="utf-8")
    text = (export(card.parent, tmp_path / "second") / "README.md").read_text(encoding="utf-8")
    assert text.endswith("## Thanks\n\nTo all.\n") and 'from_pretrained("second"' in text


def test_an_export_is_the_same_model_at_the_same_size(shipped, tmp_path):
    folder = export("en-fr", tmp_path)
    for name in ("model.safetensors", "shortlists.safetensors"):
        assert (folder / name).stat().st_size == (SHIPPED / "en-fr" / name).stat().st_size
    assert Translator.from_pretrained(folder).translate("Where is my coat?") == shipped.translate("Where is my coat?")


def test_nothing_is_overwritten(cluttered):
    before = files_in(cluttered)
    for publish in (lambda: export("en-fr", cluttered), lambda: deploy("a/b", dry_run=cluttered)):
        with pytest.raises(UserError, match="already holds files"):
            publish()
    assert files_in(cluttered) == before


def test_the_card_has_scores_signatures_terms_and_the_curve(toy_folder, tmp_path):
    card = ModelCard.load(export(toy_folder, tmp_path) / "README.md")
    bleu = json.loads((toy_folder / "metrics.json").read_text())["dev"]["fr-en"]
    result = next(one for one in card.data.eval_results if (one.dataset_config, one.metric_type) == ("fr-en", "bleu"))
    assert (result.metric_value, result.metric_args) == (round(bleu["bleu"], 1), {"signature": bleu["signature"]})
    assert (card.data.language, card.data.license) == (["en", "fr"], "unknown")
    assert all(part in card.text for part in ("curves.png", "decoder_start_token_id", "one sentence at a time"))


def test_a_fine_tuned_model_inherits_its_bases_terms_and_names_stay_text(tmp_path):
    settings = {"source": "en", "target": "fr", "steps": 1, "corpora": [{"name": "<b>shop</b> | [x](y)"}]}
    folder = train(data=example_pairs(20), start_from="en-fr", out=tmp_path / "run", **settings).folder
    card = ModelCard.load(export(folder, tmp_path / "out") / "README.md")
    assert card.data.license == "cc-by-nc-4.0"
    assert all(part in card.text for part in ("non-commercial", "WMT news", r"\<b\>shop\</b\> \| \[x\](y)"))


def test_a_space_holds_the_source_the_chosen_models_and_nothing_private(cluttered, tmp_path):
    deploy("someone/demo", [cluttered, "en-fr"], dry_run=tmp_path / "space")
    files, front = files_in(tmp_path / "space"), SpaceCard.load(tmp_path / "space" / "README.md").data
    assert {name.rpartition("/")[0] for name in files if name.endswith("model.safetensors")} == {
        "models/mine",
        "seq2seq_hf/pretrained/en-fr",
    }
    assert not [name for name, content in files.items() if content == b"secret" or bytes(tmp_path) in content]
    assert not [name for name in files if "__pycache__" in name]
    assert (front.sdk, front.python_version) == ("gradio", (ROOT / ".python-version").read_text().strip())
    assert f"gradio=={front.sdk_version}\n".encode() in files["requirements.txt"]
    assert b"training=False" in files["app.py"]


def test_without_a_token_the_remedy_is_named(monkeypatch):
    monkeypatch.delenv("HF_TOKEN", raising=False)
    for publish in (lambda: push("en-fr", "someone/model"), lambda: deploy("someone/demo")):
        with pytest.raises(UserError, match=r"not logged in.*hf auth login"):
            publish()


@pytest.mark.parametrize("name", ["en-fr", "en-de", "en-zh"])
def test_the_datas_terms_survive_the_standard_saving(name, tmp_path):
    translator = Translator.from_pretrained(name)
    for part in (translator.model, translator.tokenizer):
        part.save_pretrained(tmp_path / "plain")
    card = ModelCard.load(export(tmp_path / "plain", tmp_path / "out") / "README.md")
    assert card.data.license == "cc-by-nc-4.0" and "WMT news" in card.text


def test_a_finished_runs_new_terms_reach_its_card_recipe_and_config(tmp_path):
    settings = {"data": example_pairs(20), "source": "en", "target": "fr", "steps": 1, "out": tmp_path / "run"}
    train(**settings)
    train(**settings, license="mit", corpora=[{"name": "Shop", "non_commercial": True}])
    files = files_in(export(tmp_path / "run", tmp_path / "out"))
    assert b"Licence: mit. Whatever that allows, some of the data is for non-commercial use." in files["README.md"]
    assert b"license: mit" in files["recipe.yaml"] and b"name: Shop" in files["recipe.yaml"]
    assert json.loads(files["config.json"])["trained_on"] == [{"name": "Shop", "non_commercial": True}]


def test_dry_run_checks_the_name(tmp_path):
    with pytest.raises(UserError, match="no name for a repository"):
        deploy("not a/valid/name", dry_run=tmp_path)


def test_a_trainer_without_a_tokenizer_is_told_so(shipped, tmp_path):
    with pytest.raises(UserError, match="processing_class"):
        RnnTrainer(shipped.model, Seq2SeqTrainingArguments(tmp_path, use_cpu=True)).push_to_hub()


@pytest.mark.parametrize(("name_or_path", "base"), [(None, "en-fr"), ("moved/since", None)])
def test_trainer_uploads_the_terms_of_its_base(tmp_path, monkeypatch, name_or_path, base):
    monkeypatch.setattr("seq2seq_hf.publish.trainer.push", lambda directory, *_, **__: Facts.read(directory))
    model, tokenizer, _ = load_model("en-fr")
    model.name_or_path = name_or_path or model.name_or_path
    facts = RnnTrainer(
        model, Seq2SeqTrainingArguments(tmp_path, use_cpu=True), processing_class=tokenizer
    ).push_to_hub()
    assert (facts.fine_tuned_from, facts.is_non_commercial) == (base, True)
