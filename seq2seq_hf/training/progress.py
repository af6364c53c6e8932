"""Messages about a run on standard error: a bar on a terminal, plain lines in a log."""

import sys
from typing import Any

from accelerate import PartialState
from tqdm import tqdm
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from seq2seq_hf.data import Splits
from seq2seq_hf.store.card import describe_architecture
from seq2seq_hf.training.hardware import describe_hardware
from seq2seq_hf.training.history import format_log_entry
from seq2seq_hf.training.trainer import Run

_LINE_INTERVAL_SECONDS = 30
# A time budget is projected to its end once this much of it has passed.
_PROJECTION_PROGRESS, _PROJECTION_SECONDS = 0.1, 60
# Learning a language takes at least this many epochs or this many steps.
_MIN_EPOCHS, _MIN_STEPS = 5, 2000


def log_message(message: object) -> None:
    if PartialState().is_main_process:
        tqdm.write(str(message), file=sys.stderr)


def describe_run(run: Run, splits: Splits) -> str:
    plan, config = run.plan, run.model.config
    unit, level, languages = "poems", "character", ""
    if plan.task == "translation":
        unit, level = "pairs", plan.level
        languages = f"{plan.source} {'↔' if plan.both_directions else '→'} {plan.target}, "
    batch = f"{plan.batch_size:,} {unit}" if plan.batch_size else f"{plan.batch_tokens:,} tokens"
    corpora = "".join(
        f"  {corpus.paths[0]}: {corpus.name or 'unnamed'}, weight {corpus.weight:g}\n"
        for corpus in splits.corpora
        if corpus.name or corpus.weight != 1
    )
    return (
        f"Data: {languages}{len(splits.train):,} {unit} to train on and {len(splits.dev or ()):,} for dev; "
        f"{config.vocab_size:,} {level} tokens.\n{corpora}"
        f"Model: {describe_architecture(config.to_dict(), run.model.num_parameters())}, dropout {config.dropout}.\n"
        f"Run: {run.schedule.budget}, {plan.optimizer} at {plan.learning_rate:g}, batches of {batch}; "
        f"{describe_hardware(plan.use_cpu)}, {'bf16' if plan.bf16 else 'fp32'}."
    )


def describe_projection(epoch_count: float, step_count: float, has_base: bool, is_new_language: bool) -> str:
    """Return how far a time budget will go, with the remedy if that is too little."""
    decimals = 1 if epoch_count >= 1 else 2
    message = f"At this speed the budget covers about {epoch_count:,.{decimals}f} epochs in {step_count:,.0f} steps."
    if is_new_language and epoch_count < _MIN_EPOCHS and step_count < _MIN_STEPS:
        alternative = ", or leave out --from: a new model is sized to fit the budget" if has_base else ""
        return f"{message} That is too few to learn a language. Give more --minutes{alternative}."
    return message if epoch_count >= 1 else f"{message} That is too few to see all the data. Give more --minutes."


class ProgressCallback(TrainerCallback):
    def __init__(self, run: Run, is_new_language: bool) -> None:
        self._run, self._is_new_language = run, is_new_language
        # A notebook is not a terminal, but it can redraw a line too.
        has_bar = (sys.stderr.isatty() or "ipykernel" in sys.modules) and PartialState().is_main_process
        self._bar = tqdm(total=100, bar_format="{percentage:3.0f}% |{bar}| {desc}", disable=not has_bar, delay=0.01)
        self._logged_at = -_LINE_INTERVAL_SECONDS
        self._needs_projection = run.schedule.budget.seconds is not None

    def on_log(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **event: Any) -> None:
        entry, progress = event["logs"], self._run.schedule.progress
        if "loss" not in entry:
            return
        seconds = entry["seconds"]
        status = f"{format_log_entry(entry)}, {tqdm.format_interval(seconds * (1 - progress) / progress)} left"
        self._bar.set_description_str(status, refresh=False)
        self._bar.update(100 * progress - self._bar.n)
        if self._bar.disable and (seconds - self._logged_at >= _LINE_INTERVAL_SECONDS or progress == 1):
            self._logged_at = seconds
            log_message(f"{progress:4.0%} {status}")
        if self._needs_projection and (progress >= _PROJECTION_PROGRESS or seconds >= _PROJECTION_SECONDS):
            self._needs_projection = False
            totals = entry["epoch"] / progress, state.global_step / progress
            log_message(describe_projection(*totals, bool(self._run.plan.start_from), self._is_new_language))

    def on_evaluate(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **event: Any) -> None:
        result = event["result"]
        loss = f"loss {result.metrics['eval_loss']:.2f}, " if result.metrics else ""
        log_message(f"Step {state.global_step:,}, dev set: {loss}{result.summary}")
        log_message("\n".join(f"    {sample}" for sample in result.samples))

    def close(self) -> None:
        self._bar.close()
