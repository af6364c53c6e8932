import itertools

import pytest
import torch

from seq2seq_hf import UserError
from seq2seq_hf.training import hardware
from seq2seq_hf.training.initialization import validate_model_settings
from seq2seq_hf.training.plan import resolve_plan
from seq2seq_hf.training.progress import describe_projection
from seq2seq_hf.training.recipe import built_in_recipes, load_recipe
from seq2seq_hf.training.run import create_task
from seq2seq_hf.training.schedule import Budget, RunState, Schedule
from seq2seq_hf.training.task import CorpusSize

CPU = torch.device("cpu")
REQUIRED = {"data": "pairs.tsv", "source": "en", "target": "fr", "out": "model"}


class TestRecipes:
    @pytest.mark.parametrize(
        ("settings", "message"),
        [
            ({"minuts": 3}, "no setting 'minuts'. Did you mean 'minutes'"),
            ({"cleaning": {"max_word": 3}}, "'cleaning.max_word'. Did you mean 'max_words'"),
            ({"model": {"hiden_size": 3}}, "'model.hiden_size'. Did you mean 'hidden_size'"),
            ({"data": [{"path": "a", "wieght": 2}]}, "'wieght'. Did you mean 'weight'"),
            ({"model": {"cell": "lstn"}}, "choose one of lstm"),
            ({"model": {"hidden_size": "wide"}}, "hidden_size"),
            ({"minutes": -1}, "minutes is -1"),
            ({"minutes": 1, "steps": 2}, "minutes and steps are both set"),
            ({"target": "en"}, "both 'en'"),
            ({"data": None}, "data is required"),
            ({"data": 3}, "data takes"),
        ],
    )
    def test_error_names_the_invalid_setting(self, settings, message):
        with pytest.raises(UserError, match=message):
            validate_model_settings(load_recipe(None, REQUIRED | settings))

    def test_overrides_win_and_replace_the_budget(self, tmp_path):
        file = tmp_path / "recipe.yaml"
        file.write_text(
            "\ufeffminutes: 5\ntarget: no\nlearning_rate: 1e-3\nmodel: {cell: gru, dropout: 0.2}\n", encoding="utf-8"
        )
        recipe = load_recipe(file, REQUIRED | {"target": None, "steps": 7, "model": {"dropout": 0}})
        assert (recipe.minutes, recipe.steps, recipe.target, recipe.learning_rate) == (None, 7, "no", 0.001)
        assert recipe.model == {"cell": "gru", "dropout": 0}

    @pytest.mark.parametrize("name", built_in_recipes())
    def test_built_in_recipes_are_valid(self, name):
        recipe = load_recipe(name, {"data": "pairs.tsv", "out": "model"})
        validate_model_settings(recipe)
        assert recipe.minutes or recipe.epochs or recipe.steps


def test_sizes_follow_the_corpus_and_the_measured_throughput(monkeypatch):
    def resolve(pair_count, tokens_per_second):
        monkeypatch.setattr("seq2seq_hf.training.plan.measure_throughput", lambda *_: tokens_per_second)
        recipe = load_recipe(None, REQUIRED | {"minutes": 120, "use_cpu": True, "bf16": False})
        return resolve_plan(recipe, create_task(recipe), CorpusSize(pair_count, 10.0 * pair_count, 90))

    small, large, slow = resolve(5000, 20_000), resolve(3_000_000, 20_000), resolve(3_000_000, 20)
    assert small.vocab_size < large.vocab_size
    assert small.model["dropout"] > large.model["dropout"]
    for plan in (small, slow):
        assert plan.batch_tokens < large.batch_tokens
        assert plan.model["hidden_size"] < large.model["hidden_size"]


@pytest.mark.parametrize(
    ("accelerator", "use_cpu", "expected_type"),
    [("mps", None, "cpu"), ("mps", False, "mps"), ("cuda", None, "cuda"), ("cuda", True, "cpu")],
)
def test_mps_is_used_only_on_request(accelerator, use_cpu, expected_type, monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device(accelerator))
    assert hardware.select_device(use_cpu).type == expected_type


@pytest.mark.parametrize(("tokens", "bf16_seconds", "expected"), [(1500, 1, True), (1500, 3, False), (250, 1, False)])
def test_bf16_is_selected_only_if_faster(tokens, bf16_seconds, expected, monkeypatch):
    monkeypatch.setattr(hardware, "_time_lstm", lambda _, dtype: bf16_seconds if dtype == torch.bfloat16 else 2)
    assert hardware.select_bf16(load_recipe(None, REQUIRED), tokens, 192, CPU) is expected


def test_bf16_trial_ignores_a_transient_slowdown(monkeypatch):
    slowdowns = itertools.chain([3] * 4, itertools.repeat(1))
    seconds = {torch.bfloat16: 1, torch.float32: 1.5}
    monkeypatch.setattr(hardware, "_time_lstm", lambda _, dtype: seconds[dtype] * next(slowdowns))
    assert hardware.select_bf16(load_recipe(None, REQUIRED), 1500, 192, CPU)


@pytest.mark.parametrize(
    ("epoch_count", "step_count", "is_new_language", "expected_ending"),
    [
        (1.2, 64, True, "sized to fit the budget."),
        (1.2, 64, False, "1.2 epochs in 64 steps."),
        (0.04, 9000, True, "0.04 epochs in 9,000 steps. That is too few to see all the data. Give more --minutes."),
        (12, 900, True, "12.0 epochs in 900 steps."),
    ],
)
def test_projection_reports_too_few_epochs(epoch_count, step_count, is_new_language, expected_ending):
    assert describe_projection(epoch_count, step_count, True, is_new_language).endswith(expected_ending)


@pytest.mark.parametrize(("final", "factors"), [(0, [0.5, 1, 0.5, 0]), (0.6, [0.5, 1, 0.8, 0.6])])
def test_learning_rate_warms_up_and_decays_to_final_rate(final, factors):
    recipe = load_recipe(None, REQUIRED | {"warmup": 0.2, "decay": 0.4, "final_rate": final})
    rates = [Schedule(recipe, Budget(steps=10), RunState(steps=step)).compute_rate_factor() for step in (1, 5, 8, 10)]
    assert rates == pytest.approx(factors)
