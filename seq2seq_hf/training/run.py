"""One training run, from a recipe to a directory that holds a model."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from accelerate import PartialState
from datasets import Dataset
from transformers import PreTrainedTokenizerFast, TrainerCallback, set_seed
from transformers.integrations import get_available_reporting_integrations

from seq2seq_hf.data import Splits, load_splits
from seq2seq_hf.errors import UserError
from seq2seq_hf.store.folder import find_model
from seq2seq_hf.store.loading import Saved, load_model
from seq2seq_hf.store.quiet import quiet_libraries
from seq2seq_hf.store.saving import save_model
from seq2seq_hf.training.batches import BatchStream
from seq2seq_hf.training.hardware import broadcast_object, initialize_processes
from seq2seq_hf.training.initialization import validate_model_settings
from seq2seq_hf.training.output_directory import OutputDirectory
from seq2seq_hf.training.plan import Plan, resolve_plan
from seq2seq_hf.training.poems.task import PoemTask
from seq2seq_hf.training.progress import ProgressCallback, describe_run, log_message
from seq2seq_hf.training.recipe import Recipe, load_recipe
from seq2seq_hf.training.record import RunRecord
from seq2seq_hf.training.report import create_final_facts, create_initial_facts, update_card_settings, write_report
from seq2seq_hf.training.rows import sample_text
from seq2seq_hf.training.schedule import Budget, Schedule
from seq2seq_hf.training.task import Task
from seq2seq_hf.training.trainer import RecipeTrainer, Run
from seq2seq_hf.training.translation.fine_tuning import add_replay, apply_fine_tuning_defaults, select_fine_tuned_model
from seq2seq_hf.training.translation.task import TranslationTask

_MAX_DEV_CHARACTERS = 100_000  # a larger dev set would add little precision, and take time from the run
_SAMPLE_ROW_COUNT = 12
_FREE_PREPARATION_SECONDS = 20  # any more is charged to a time budget


@dataclass(frozen=True)
class TrainingResult:
    folder: Path
    metrics: dict[str, Any]
    """The content of `metrics.json`."""
    signal: int | None = None
    """The signal that stopped the run early, if any. The same call resumes it."""


def train(
    recipe: str | Path | None = None, *, callbacks: Sequence[TrainerCallback] = (), **settings: Any
) -> TrainingResult:
    """Train a model, or resume the same run. `settings` are fields of `Recipe`, and override those of `recipe`.

    >>> train(data="pairs.tsv", source="en", target="fr", out="my-model", minutes=10)
    """
    started_at = time.monotonic()
    requested_recipe = load_recipe(recipe, settings)
    is_main = initialize_processes(requested_recipe.use_cpu).is_main_process
    directory = OutputDirectory(requested_recipe.out)
    with quiet_libraries(), directory.lock() if is_main else contextlib.nullcontext():
        # 1. Read the data. A resumed run keeps every setting that it started with.
        record = directory.read_record()
        run_recipe = record.restore_recipe(requested_recipe) if record else requested_recipe
        task = create_task(run_recipe)
        splits = load_data(run_recipe, record.dev_seed if record else None)
        log_message(splits.report)
        if record:
            record.validate_data(run_recipe, splits, directory.read_facts())
        if record and record.finished:
            return _report_finished_run(directory, run_recipe, splits)

        # 2. Resolve the recipe into a plan.
        run_recipe = task.inherit_settings(run_recipe)
        if adapted_base := _get_adapted_base(task, run_recipe):
            run_recipe = apply_fine_tuning_defaults(run_recipe, len(splits.train))
        plan = resolve_plan(run_recipe, task, task.measure_corpus(run_recipe, splits))

        # 3. Build the model and its examples.
        state, checkpoint = directory.read_state(), directory.find_last_checkpoint()
        model, tokenizer, _ = load_model(checkpoint) if checkpoint else _initialize_model(task, plan, splits)
        stream = build_stream(task, plan, add_replay(splits, plan, adapted_base) if adapted_base else splits, tokenizer)
        dev_set = task.build_dev_set(plan, _sample_dev_rows(splits), tokenizer)
        record = record or RunRecord.create(requested_recipe, plan, splits, _compute_time_budget(plan, started_at))
        if is_main:
            directory.write_record(record)
            directory.remove_checkpoints(keep=checkpoint)

        # 4. Train.
        schedule = Schedule(plan, Budget(record.seconds, plan.epochs, plan.steps), state)
        facts = create_initial_facts(plan, splits)
        run = Run(plan, model, tokenizer, stream, dev_set, bool(splits.dev), schedule, directory, facts)
        trainer = RecipeTrainer(run, callbacks)
        with schedule.defer_signals():
            _run_trainer(trainer, task, splits)

            # 5. Score and save the model. An interrupted run saves its last weights, unscored.
            record.finished = schedule.is_finished
            saved, scores = (
                _finalize_model(trainer, task, splits) if record.finished else (Saved(model, tokenizer, {}), {})
            )
            facts = create_final_facts(run, scores, trainer.state.log_history)
            if is_main:
                with directory.stage_files("the model") as staging_directory:
                    save_model(saved, staging_directory, "float16" if plan.half_size else "float32")
                    write_report(staging_directory, plan, splits, facts)
                if record.finished:
                    directory.write_record(record)
                    directory.remove_checkpoints(keep=None)
        trainer.accelerator.wait_for_everyone()
    next_step = "" if record.finished else " Run the same command again to continue."
    log_message(f"The model is in {directory.path}.{next_step}")
    return TrainingResult(directory.path, facts.model_dump(), None if record.finished else schedule.signal)


def create_task(recipe: Recipe) -> Task:
    """Load the base model, if any, and validate the settings that `Recipe` cannot check without transformers."""
    if missing := set(recipe.report_to) - {"none", *get_available_reporting_integrations()}:
        raise UserError(f"report_to names {', '.join(sorted(missing))}, which is not installed. Install it with pip.")
    base = load_model(recipe.start_from, recipe.task) if recipe.start_from else None
    validate_model_settings(recipe, base)
    return PoemTask(base) if recipe.task == "poem" else TranslationTask(base)


def load_data(recipe: Recipe, dev_seed: int | None = None) -> Splits:
    return load_splits(
        recipe.data,
        recipe.dev,
        None if recipe.task == "poem" else recipe.languages,
        test=recipe.test,
        cleaning=recipe.cleaning,
        encoding=recipe.encoding,
        dev_size=recipe.dev_size,
        seed=dev_seed,
        notes=recipe.corpora,
    )


def build_stream(task: Task, plan: Plan, splits: Splits, tokenizer: PreTrainedTokenizerFast) -> BatchStream:
    examples, weights = task.build_examples(plan, splits, tokenizer), [corpus.weight for corpus in splits.corpora]
    process = PartialState().process_index, PartialState().num_processes
    return BatchStream(examples, weights, len(tokenizer), tokenizer.pad_token_id, plan, *process)


def _get_adapted_base(task: Task, recipe: Recipe) -> Saved | None:
    """Return the base model if the run adapts a translator to a domain, in directions that it already knows."""
    return task.base if recipe.task == "translation" and not task.is_new_language(recipe) else None


def _initialize_model(task: Task, plan: Plan, splits: Splits) -> Saved:
    log_message("Building the vocabulary and the model.")
    # BPE training breaks ties at random, so one process does it for all.
    tokenizer: Any = broadcast_object(task.build_tokenizer(plan, splits) if PartialState().is_main_process else None)
    set_seed(plan.seed)
    return Saved(task.build_model(plan, splits, tokenizer), tokenizer, {})


def _sample_dev_rows(splits: Splits) -> Dataset:
    if not splits.dev:
        return splits.train.take(min(len(splits.train), _SAMPLE_ROW_COUNT))
    column = "source" if "source" in splits.dev.column_names else "text"
    return Dataset.from_dict(sample_text(splits.dev, _MAX_DEV_CHARACTERS, column))


def _compute_time_budget(plan: Plan, started_at: float) -> float | None:
    """Return the seconds to train for: `plan.minutes` less slow preparation, but at least a tenth of them."""
    overrun = max(time.monotonic() - started_at - _FREE_PREPARATION_SECONDS, 0)
    return broadcast_object(max(60 * plan.minutes - overrun, 6 * plan.minutes)) if plan.minutes else None


def _run_trainer(trainer: RecipeTrainer, task: Task, splits: Splits) -> None:
    run = trainer.run
    log_message(describe_run(run, splits))
    if run.plan.patience and not run.has_dev:
        log_message("There is no dev set, so patience cannot stop the run. Give --dev, or set dev_size.")
    if step_count := run.schedule.state.steps:
        log_message(f"Resuming from step {step_count:,}.")
    if not run.schedule.is_finished:
        with contextlib.closing(ProgressCallback(run, task.is_new_language(run.plan))) as progress:
            trainer.add_callback(progress)
            trainer.run_schedule()


def _finalize_model(trainer: RecipeTrainer, task: Task, splits: Splits) -> tuple[Saved, dict[str, Any]]:
    """Return the model to save, and its scores with the default decoding settings, as fields of `Facts`."""
    run, state = trainer.run, trainer.run.schedule.state
    if run.plan.keep_best and state.best_step not in (None, state.steps):
        log_message(f"Keeping the weights of step {state.best_step:,}, which scored best.")
        run.model.load_state_dict(trainer.best_weights, strict=False)  # tied weights are stored once
    shortlists = task.build_shortlists(run.plan, run.stream.examples.dataset, run.tokenizer)
    saved = Saved(run.model, run.tokenizer, shortlists)
    scores: dict[str, Any] = {}
    if base := _get_adapted_base(task, run.plan):
        # The base with this run's order of languages, so that it can be saved in place of the fine-tuned model.
        base = base._replace(model=task.build_model(run.plan, splits, base.tokenizer).to(run.model.device))
        saved, scores = select_fine_tuned_model(saved, base, run.plan, run.dev_set if run.has_dev else None)
    elif run.has_dev:
        result = run.dev_set.score(saved, final=True)
        log_message(f"Dev set: {result.summary}")
        scores["dev"] = result.scores
    if splits.test:
        result = task.build_dev_set(run.plan, splits.test, saved.tokenizer).score(saved, final=True)
        log_message(f"Test set: {result.summary}")
        scores["tests"] = {"Test set": result.scores}
    return saved, scores


def _report_finished_run(directory: OutputDirectory, recipe: Recipe, splits: Splits) -> TrainingResult:
    log_message(f"This run is already finished: its model is in {find_model(directory.path)}.")
    if facts := PartialState().is_main_process and update_card_settings(directory, recipe, splits):
        log_message("Its card's settings are updated.")
    return TrainingResult(directory.path, (facts or directory.read_facts()).model_dump())
