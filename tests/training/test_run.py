import errno
import json
import os
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import yaml
from safetensors.torch import load_file
from transformers import Seq2SeqTrainer, TrainerCallback

from seq2seq_hf import Translator, UserError, evaluate_translator, train
from seq2seq_hf.training.recipe import Recipe
from seq2seq_hf.training.trainer import RecipeTrainer
from seq2seq_hf.training.translation.dev_set import PairDevSet
from tests.toys import example_pairs, run_python

TWELVE = [
    *[("man", "男人"), ("black", "黑色"), ("king", "国王"), ("girl", "女孩"), ("up", "上"), ("high", "高")],
    *[("women", "女人"), ("white", "白色"), ("boy", "男孩"), ("down", "下"), ("low", "低"), ("queen", "女王")],
]


class AtStep(TrainerCallback):
    def __init__(self, step, action):
        self.step, self.action = step, action

    def on_step_begin(self, args, state, control, model, **_):
        if state.global_step + 1 == self.step:
            self.action(model)


def signal_at(step, number=signal.SIGINT):
    return [AtStep(step, lambda _: os.kill(os.getpid(), number))]


def weights(result):
    return load_file(result.folder / "model.safetensors")


def test_the_folder_ends_as_a_model_with_its_report(run, capsys):
    result = run()
    files = {file.name for file in result.folder.iterdir()} - {".lock"}
    assert files == {
        *["config.json", "generation_config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"],
        *["recipe.yaml", "metrics.json", "curves.png", "run.json", "dev.tsv", "pipeline.py"],
    }
    assert json.loads((result.folder / "metrics.json").read_text()) == result.metrics
    assert [entry["step"] for entry in result.metrics["history"] if "eval_bleu" in entry] == [10, 20]
    assert all(str(result.folder.parent).encode() not in (result.folder / name).read_bytes() for name in files)
    printed = capsys.readouterr()
    assert not printed.out
    assert all(part in printed.err for part in ("Kept 200", "layers of 32", "tokens/s", "left", "BLEU", "  →  "))


@pytest.mark.parametrize(
    ("number", "settings"),
    [
        (signal.SIGINT, {}),
        (signal.SIGTERM, {"optimizer": "rmsprop", "sampled_softmax": 20, "both_directions": True, "accumulation": 2}),
    ],
)
def test_resumed_equals_uninterrupted_bit_for_bit(run, number, settings):
    settings = settings | {"steps": 30}
    whole = run("whole", **settings)
    stopped = run("resumed", callbacks=signal_at(17, number), **settings)
    assert (stopped.signal, stopped.metrics["steps"], stopped.metrics["finished"]) == (number, 17, False)
    assert Translator.from_pretrained(stopped.folder).translate("Hello.")
    resumed = run("resumed", **settings)
    torch.testing.assert_close(weights(resumed), weights(whole), rtol=0, atol=0)
    assert resumed.metrics["dev"] == whole.metrics["dev"]
    assert len(resumed.metrics["history"]) == len(whole.metrics["history"])


@pytest.fixture
def change_defaults(monkeypatch):
    """Return a function that changes defaults of `Recipe`, as a new release might."""

    def change():
        for name, value in {"decay": 0.2, "optimizer": "adamw", "seed": 5}.items():
            monkeypatch.setattr(Recipe.model_fields[name], "default", value)
        Recipe.model_rebuild(force=True)
        assert Recipe(data="pairs.tsv", source="en", target="fr", out="out").seed == 5

    yield change
    monkeypatch.undo()
    Recipe.model_rebuild(force=True)


def test_changed_defaults_affect_neither_a_resumed_nor_a_repeated_run(run, change_defaults, tmp_path):
    expected = run("uninterrupted")
    run("resumed", callbacks=signal_at(8))
    change_defaults()
    repeated = train(expected.folder / "recipe.yaml", data=example_pairs(200), out=tmp_path / "repeated")
    for result in (run("resumed"), repeated):
        torch.testing.assert_close(weights(result), weights(expected), rtol=0, atol=0)
    saved_recipe = yaml.safe_load((expected.folder / "recipe.yaml").read_text())
    assert (saved_recipe["model"]["cell"], saved_recipe["cleaning"]["max_words"]) == ("lstm", None)


def test_damaged_checkpoint_file_is_named_with_a_remedy(run):
    checkpoint = run(callbacks=signal_at(3)).folder / "checkpoints" / "checkpoint-3"
    for name in ("optimizer.pt", "trainer_state.json", "rng_state.pth", "best.safetensors", "run_state.json"):
        content = (checkpoint / name).read_bytes()
        (checkpoint / name).write_bytes(content[: len(content) // 2])
        with pytest.raises(UserError, match=f"{name} is damaged or missing.*--from"):
            run()
        (checkpoint / name).write_bytes(content)
    (checkpoint / "optimizer.pt").unlink()
    with pytest.raises(UserError, match=r"optimizer\.pt is damaged or missing"):
        run()
    shutil.rmtree(checkpoint.parent)
    assert run().metrics["finished"]


def test_unusable_output_path_and_failed_start_leave_nothing(run, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(UserError, match="Give another --out"):
        run("loop")
    with pytest.raises(UserError, match=r"missing\.tsv"):
        run(data=tmp_path / "missing.tsv")
    assert [path.name for path in tmp_path.iterdir()] == ["loop"]


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs /proc")
def test_no_file_of_a_resumed_run_stays_mapped(run):
    output_directory, memory_maps = run(callbacks=signal_at(12)).folder, []
    run(callbacks=[AtStep(14, lambda _: memory_maps.append(Path("/proc/self/maps").read_text()))])
    assert str(output_directory) not in memory_maps[0]


def test_trainer_overrides_no_private_method():
    private_names = {name for name in vars(RecipeTrainer) if name.startswith("_") and not name.endswith("__")}
    assert private_names.isdisjoint(dir(Seq2SeqTrainer))


def test_test_set_is_excluded_from_training_and_scored_as_evaluate_scores_it(run):
    test_pairs = example_pairs(200)[:15]
    result = run(test=test_pairs, dev_size=20, steps=40, learning_rate=0.02)
    dev_pairs = (result.folder / "dev.tsv").read_text(encoding="utf-8").splitlines()
    assert result.metrics["pairs"] + len(dev_pairs) == 185
    expected_scores = evaluate_translator(Translator.from_pretrained(result.folder), test_pairs)
    assert result.metrics["tests"] == {"Test set": {"en-fr": expected_scores}}


def test_saved_dev_set_is_the_same_for_every_seed(run):
    first, second = (run(str(seed), seed=seed, steps=1, evaluations=1).folder / "dev.tsv" for seed in (1, 2))
    assert first.read_bytes() == second.read_bytes()
    assert len(first.read_bytes().splitlines()) == 20


def test_a_half_written_checkpoint_is_passed_over(run):
    folder = run(callbacks=signal_at(8)).folder
    (folder / "checkpoints" / "checkpoint-15").mkdir()
    (folder / "checkpoints" / "checkpoint-15" / "model.safetensors").write_bytes(b"cut")
    torch.testing.assert_close(weights(run()), weights(run("whole")), rtol=0, atol=0)


def test_a_users_copy_of_a_checkpoint_is_left_alone(run):
    checkpoints = run(callbacks=signal_at(8)).folder / "checkpoints"
    shutil.copytree(checkpoints / "checkpoint-8", checkpoints / "checkpoint-8-backup")
    assert run().metrics["finished"]
    assert [folder.name for folder in checkpoints.iterdir()] == ["checkpoint-8-backup"]


def test_bf16_learns_as_fp32_does(run):
    with torch.backends.mkldnn.flags(enabled=False):  # PyTorch's own kernels emulate bf16 on any processor
        losses = [run(str(bf16), bf16=bf16, steps=6).metrics["history"][-1]["eval_loss"] for bf16 in (True, False)]
    assert losses[0] == pytest.approx(losses[1], abs=0.1)


def test_accumulation_matches_one_large_batch(run):
    settings = {"model": {"dropout": 0}, "optimizer": "adamw", "steps": 5, "sampled_softmax": 20}
    whole, parts = run("whole", **settings), run("parts", accumulation=3, **settings)
    losses = [[entry["loss"] for entry in result.metrics["history"] if "loss" in entry] for result in (whole, parts)]
    assert losses[0] == pytest.approx(losses[1], abs=2e-3)
    torch.testing.assert_close(weights(parts)["lm_head.bias"], weights(whole)["lm_head.bias"], rtol=0, atol=1e-5)


def test_a_nan_stops_the_run_and_keeps_the_last_good_checkpoint(run, tmp_path):
    poison = AtStep(6, lambda model: model.lm_head.bias.data.fill_(float("nan")))
    with pytest.raises(UserError, match=r"NaN at step 6.*checkpoint-5"):
        run(callbacks=[poison], checkpoint_seconds=0)
    kept = load_file(tmp_path / "out" / "checkpoints" / "checkpoint-5" / "model.safetensors")
    assert all(weight.isfinite().all() for weight in kept.values())


def test_a_full_disk_stops_the_run_and_it_can_be_resumed(run, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(UserError, match=r"No space left.*checkpoint-3"):
        run(callbacks=[AtStep(4, lambda _: patch.setattr(torch, "save", full))], checkpoint_seconds=0)
    assert run().metrics["steps"] == 20


def test_other_files_are_never_overwritten(run, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "config.json").write_text("mine")
    with pytest.raises(UserError, match="already holds other files"):
        run()
    assert [file.read_text() for file in (tmp_path / "out").iterdir()] == ["mine"]


def test_a_finished_run_is_left_alone_and_another_is_refused(run):
    first = run()
    written = (first.folder / "model.safetensors").stat().st_mtime_ns
    assert run().metrics == first.metrics
    changes = {
        "seed was 1, and is now 2": {"seed": 2},
        "evaluations was 2, and is now 5": {"evaluations": None},
        "the corpora": {"data": example_pairs(199)},
        "their weights": {"corpora": [{"weight": 2}]},
    }
    for message, change in changes.items():
        with pytest.raises(UserError, match=f"other data or settings: .*{message}"):
            run(**change)
    assert (first.folder / "model.safetensors").stat().st_mtime_ns == written


def test_a_finished_runs_card_can_be_filled_in(run):
    run(weak_at="verse")
    run(license="mit", corpora=[{"name": "Shop"}])
    facts = run().metrics
    assert (facts["license"], facts["weak_at"], facts["corpora"][0]["name"]) == ("mit", "verse", "Shop")


def test_notes_on_other_corpora_are_not_taken_for_ones_own(run, capsys):
    assert run(corpora=[{"name": "Tatoeba", "file": "tatoeba*"}], steps=1).metrics["corpora"][0]["name"] is None
    assert "No corpus matches file: tatoeba*" in capsys.readouterr().err


def test_a_checkpoint_hands_on_its_terms_and_its_kind_of_token(run, tmp_path):
    settings = {"corpora": [{"non_commercial": True}], "level": "character", "num_beams": 1}
    checkpoint = run("en-fr", callbacks=signal_at(3), **settings).folder / "checkpoints" / "checkpoint-3"
    with pytest.raises(UserError, match="has character tokens"):
        run(start_from=checkpoint, level="word")
    with pytest.raises(UserError, match="cannot change when fine-tuning"):
        run(start_from=checkpoint, model={"hidden_size": 64})
    moved = AtStep(1, lambda _: checkpoint.rename(tmp_path / "elsewhere"))
    tuned = run(start_from=checkpoint, model={"hidden_size": 32}, steps=2, callbacks=[moved])
    assert tuned.metrics["inherited_corpora"][0]["non_commercial"]
    recipe = (tuned.folder / "recipe.yaml").read_text()
    assert all(line in recipe for line in ("level: character", "num_beams: 1", "from: path/to/checkpoint-3"))


def test_with_no_dev_set_the_samples_come_from_the_training_data(run, capsys):
    metrics = run(data=example_pairs(20), patience=1).metrics
    assert (metrics["steps"], metrics["dev"]) == (20, {})
    printed = capsys.readouterr().err
    assert all(part in printed for part in ("patience cannot", "from the training data", "  →  "))


def test_a_second_process_is_kept_out_of_a_running_folder(run):
    def intrude(_):
        with pytest.raises(UserError, match="Another process is training"):
            run()

    assert run(callbacks=[AtStep(2, intrude)]).metrics["finished"]


def test_a_time_budget_anneals_to_its_end(run, capsys):
    class Rates(TrainerCallback, list):
        def on_pre_optimizer_step(self, args, state, control, optimizer, **_):
            self.append(optimizer.param_groups[0]["lr"])

    rates = Rates()
    result = run(steps=None, minutes=0.04, evaluations=1, learning_rate=0.01, callbacks=[rates])
    assert result.metrics["seconds"] >= 2.4
    assert rates[0] < max(rates) / 2
    assert rates[-1] < max(rates) / 2
    assert "the budget covers about" in capsys.readouterr().err


def test_an_epoch_budget_counts_passes(run):
    metrics = run(steps=None, epochs=2, batch_size=30).metrics
    assert (metrics["pairs"], metrics["epochs"], metrics["steps"]) == (180, 2, 12)


def test_early_stopping_keeps_the_best_weights(run):
    ruin = AtStep(60, lambda model: [weight.data.zero_() for weight in model.parameters()])
    result = run(steps=400, evaluations=20, patience=1, learning_rate=0.02, num_beams=1, warmup=0, callbacks=[ruin])
    scores = [entry["eval_chrf"] for entry in result.metrics["history"] if "eval_chrf" in entry]
    assert result.metrics["steps"] == 60
    assert result.metrics["dev"]["en-fr"]["chrf"] == pytest.approx(scores[1], abs=0.01)
    assert scores[2] < scores[1]


@pytest.mark.parametrize(("last", "decay", "keeps_earlier"), [(55, 0.5, False), (30, 0.5, True), (55, 0, True)])
def test_annealed_weights_give_way_only_to_a_clear_lead(run, last, decay, keeps_earlier, monkeypatch, capsys):
    score, scores = PairDevSet.score, iter([60, last, 0])
    monkeypatch.setattr(
        PairDevSet, "score", lambda *given, final: replace(score(*given, final), selection_score=next(scores))
    )
    run(steps=4, decay=decay)
    assert ("Keeping the weights of step 2" in capsys.readouterr().err) == keeps_earlier


def test_a_dozen_pairs_are_learned_with_no_settings(tmp_path):
    folder = train(data=TWELVE, source="en", target="zh", out=tmp_path / "out").folder
    assert Translator.from_pretrained(folder).translate([word for word, _ in TWELVE]) == [word for _, word in TWELVE]


def test_fine_tuning_learns_a_new_script(run, toy_folder):
    pairs = [("My sister.", "Моя сестра."), ("My brother.", "Мой брат."), ("The book.", "Книга.")]
    tuned = run(data=pairs, target="ru", start_from=toy_folder, steps=80, learning_rate=0.01, model={"dropout": 0})
    translator = Translator.from_pretrained(tuned.folder)
    assert translator.directions == [("en", "ru")]
    assert translator.translate([source for source, _ in pairs]) == [target for _, target in pairs]


def test_a_new_languages_words_start_as_their_counterparts(run):
    nouns = {"dog": "собака", "cat": "кошка", "house": "дом", "book": "книга"}
    frames = {"I see the {}.": "Вижу {}.", "Where is the {}?": "Где {}?", "The {} is here.": "Здесь {}."}
    pairs = [(one.format(noun), other.format(word)) for noun, word in nouns.items() for one, other in frames.items()]
    tuned = Translator.from_pretrained(
        run(data=pairs, target="ru", start_from="en-fr", steps=1, min_token_count=1).folder
    )
    assert "собака" in tuned.translate("My brother has a dog.")


def test_fine_tuning_keeps_what_the_model_knew(run, toy_folder):
    translator = Translator.from_pretrained(run(start_from=toy_folder, steps=3).folder)
    assert translator.translate("Ma sœur veut nager aujourd'hui.", to="en") == "My sister wants to swim today."


def test_report_to_tensorboard(run):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    (events,) = run(report_to="tensorboard").folder.rglob("events.out.*")
    assert [event.step for event in EventAccumulator(str(events)).Reload().Scalars("eval/bleu")] == [10, 20]


RELOAD = """
import json, sys
from seq2seq_hf import Translator
translators = map(Translator.from_pretrained, sys.argv[2:])
print(json.dumps([[one.tokenizer(sys.argv[1])["input_ids"], one.translate(sys.argv[1])] for one in translators]))
"""


def test_each_level_reloads_in_a_new_process_without_its_corpus(run, tmp_path):
    class Keep(TrainerCallback, list):
        def on_train_end(self, args, state, control, model, processing_class, **_):
            self.append([processing_class(text)["input_ids"], Translator(model, processing_class).translate(text)])

    text, trained, corpus = "My sister doesn't swim.", Keep(), tmp_path / "pairs.tsv"
    corpus.write_text("".join(f"{source}\t{target}\n" for source, target in example_pairs(100)), encoding="utf-8")
    folders = [
        run(level, data=corpus, level=level, callbacks=[trained]).folder for level in ("subword", "character", "word")
    ]
    corpus.unlink()
    assert json.loads(run_python(RELOAD, text, *folders)) == trained
