import pytest
import torch
from datasets import Dataset
from transformers import TrainerCallback

from seq2seq_hf import Translator, UserError
from seq2seq_hf.store.card import build_model_card
from seq2seq_hf.store.loading import load_model
from seq2seq_hf.training.recipe import load_recipe
from seq2seq_hf.training.run import load_data
from seq2seq_hf.training.translation import fine_tuning
from seq2seq_hf.training.translation.dev_set import PairDevSet
from tests.toys import example_pairs

PAIRS = example_pairs(260)
# A domain whose style conflicts with the base model's.
DOMAIN_PAIRS = [(source, target.replace(".", " !")) for source, target in PAIRS[:200] if source.endswith(".")]


class CorruptWeights(TrainerCallback):
    def on_train_begin(self, args, state, control, model, **_):
        for parameter in model.parameters():
            parameter.data.add_(3 * torch.randn_like(parameter))


@pytest.fixture
def fine_tune(run, toy_folder, monkeypatch):
    """Fine-tune the toy model, with general text that it translates well."""
    general_pairs = Dataset.from_list([{"source": source, "target": target} for source, target in PAIRS[200:]])
    monkeypatch.setattr(fine_tuning, "_load_general_dev_set", lambda plan: PairDevSet(general_pairs, plan))
    defaults = {"start_from": toy_folder, "num_beams": 1, "evaluations": 1, "dev_size": 20}
    return lambda name="out", **settings: run(name, **defaults | settings)


def compute_bleu_change(comparison, direction="en-fr"):
    return comparison["after"][direction]["bleu"] - comparison["before"][direction]["bleu"]


def test_general_loss_is_limited_and_reported(fine_tune, capsys):
    settings = {"data": DOMAIN_PAIRS, "steps": 30, "learning_rate": 0.004, "replay": 0}
    result = fine_tune("unlimited", max_general_loss=100, **settings)
    unlimited = result.metrics["fine_tuning"]
    assert compute_bleu_change(unlimited["in_domain"]) > 5
    assert compute_bleu_change(unlimited["general"]) < -5
    assert result.metrics["dev"] == unlimited["in_domain"]["after"]
    assert "Before fine-tuning" in build_model_card(result.folder, "name").text
    assert "General text, before and after: en-fr BLEU" in capsys.readouterr().err
    limited = fine_tune("limited", **settings).metrics["fine_tuning"]
    assert limited["fine_tuned_weight"] < unlimited["fine_tuned_weight"]
    assert compute_bleu_change(limited["general"]) >= -1.5
    assert compute_bleu_change(limited["in_domain"]) >= 0


def test_a_regional_code_is_not_taken_for_a_new_language(fine_tune):
    with pytest.raises(UserError, match="code for fr-CA is fr"):
        fine_tune(data=DOMAIN_PAIRS, target="fr-CA", steps=1)


def test_base_model_is_kept_if_it_is_better(fine_tune, toy_folder, capsys):
    pairs = [pair[::-1] for pair in PAIRS[:100]]
    result = fine_tune(
        data=pairs, source="fr", target="en", steps=1, max_general_loss=100, callbacks=[CorruptWeights()]
    )
    assert result.metrics["fine_tuning"]["fine_tuned_weight"] == 0
    assert "Keeping the base model" in capsys.readouterr().err
    torch.testing.assert_close(*(load_model(path).model.state_dict() for path in (result.folder, toy_folder)))
    assert Translator.from_pretrained(result.folder).directions == [("fr", "en"), ("en", "fr")]


def test_replay_is_the_requested_fraction_and_translated_by_the_base(toy_folder):
    settings = {"source": "fr", "target": "en", "out": "out", "replay": 0.25, "corpora": [{"weight": 2}]}
    recipe = load_recipe(None, {"data": [pair[::-1] for pair in PAIRS[:30]], **settings})
    splits = fine_tuning.add_replay(load_data(recipe), recipe, load_model(toy_folder))
    assert splits.corpora[1].weight * (len(splits.train) - 30) == pytest.approx(20)
    row = splits.train[-1]
    assert row["source"] == Translator.from_pretrained(toy_folder).translate(row["target"], num_beams=1)


def test_general_text_is_bundled_or_the_dev_set_of_the_base(run):
    base = run("base", source="la", target="eo", steps=1, cleaning={"refuse_wrong_language": False}).folder
    for source, target, expected_count in (("la", "eo", 20), ("de", "zh-CN", 119)):
        recipe = load_recipe(None, {"data": "-", "source": source, "target": target, "out": "-", "start_from": base})
        assert len(fine_tuning._load_general_dev_set(recipe)._rows["target"]) == expected_count


def test_fine_tuning_defaults_yield_to_given_settings():
    settings = {"data": "-", "source": "en", "target": "fr", "out": "-", "steps": 5, "reverse_weight": 1}
    recipe = fine_tuning.apply_fine_tuning_defaults(load_recipe(None, settings | {"augmentation": {"misspell": 1}}), 30)
    assert (recipe.reverse_weight, recipe.epochs, recipe.augmentation.misspell) == (1, None, 1)
    assert (recipe.weight_decay, recipe.augmentation.lone_words) == (0, 0)
