"""A run's state and budget, and what they time: the learning rate, logs, evaluations, checkpoints and the end."""

import contextlib
import math
import os
import signal
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any

import torch
from accelerate import PartialState
from pydantic import BaseModel, ConfigDict
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from seq2seq_hf.training.batches import Batch, StreamPosition
from seq2seq_hf.training.recipe import Recipe
from seq2seq_hf.training.task import DevResult

_LOG_COUNT = 200  # points on the loss curve
_MAX_LOG_INTERVAL_SECONDS = 5


class RunState(BaseModel):
    """What a checkpoint needs besides the Trainer's own files. Only `Schedule` advances it."""

    model_config = ConfigDict(frozen=True)

    # The position of the next batch.
    epoch: int = 0
    pool: int = 0
    batch: int = 0

    steps: int = 0
    seconds: float = 0
    epochs_done: float = 0
    tokens: int = 0

    evaluations: int = 0
    best_score: float | None = None
    best_step: int | None = None
    evaluations_since_best: int = 0

    @property
    def position(self) -> StreamPosition:
        return StreamPosition(self.epoch, self.pool, self.batch)


@dataclass(frozen=True)
class Budget:
    """The run ends when it reaches any of the limits."""

    seconds: float | None = None
    epochs: float | None = None
    steps: int | None = None

    def __str__(self) -> str:
        limits = {"minutes": self.seconds and self.seconds / 60, "epochs": self.epochs, "steps": self.steps}
        amounts = {unit: round(limit, 2) for unit, limit in limits.items() if limit}
        return " or ".join(f"{amount:,g} {unit[:-1] if amount == 1 else unit}" for unit, amount in amounts.items())

    def compute_progress(self, state: RunState) -> float:
        limits = ((state.seconds, self.seconds), (state.epochs_done, self.epochs), (state.steps, self.steps))
        return min(max(used / limit for used, limit in limits if limit), 1.0)


class Schedule(TrainerCallback):
    """Owns the `RunState`. Progress is the fraction of the budget used, so a time budget anneals like any other."""

    def __init__(self, recipe: Recipe, budget: Budget, state: RunState) -> None:
        self._recipe, self.budget, self._state = recipe, budget, state
        self.signal: int | None = None
        self._is_interrupted = False  # whether any process has received a signal
        self._is_stopped_by_callback = False
        self._saved_at = self._logged_at = state.seconds
        self._log_count = int(self.progress * _LOG_COUNT)
        self._clock_origin = 0.0

    @property
    def state(self) -> RunState:
        return self._state

    @property
    def progress(self) -> float:
        return self.budget.compute_progress(self._state)

    @property
    def is_finished(self) -> bool:
        has_stalled = self._state.evaluations_since_best >= (self._recipe.patience or math.inf)
        return self.progress >= 1 or has_stalled or self._is_stopped_by_callback

    def compute_rate_factor(self) -> float:
        """Return the learning rate relative to its peak: linear warmup, a plateau, then linear decay."""
        warmup, decay, final = self._recipe.warmup, self._recipe.decay, self._recipe.final_rate
        warmup_factor = max(self.progress / warmup, 0.05) if warmup else 1
        return min(warmup_factor, 1, final + (1 - final) * (1 - self.progress) / decay if decay else 1)

    def record_batch(self, batch: Batch) -> None:
        """Advance past `batch` as its step begins. Prefetched batches do not count, so resuming is exact."""
        # The clock starts with the first batch: the wait for it would distort the warmup and the projected speed.
        self._clock_origin = self._clock_origin or time.monotonic() - self._state.seconds
        tokens = self._state.tokens + batch.token_count
        self._update(**batch.next_position._asdict(), epochs_done=batch.epochs_done, tokens=tokens)

    def record_evaluation(self, result: DevResult) -> bool:
        """Update the early-stopping count, and return whether the current weights are the best so far."""
        state, score = self._state, result.selection_score
        best_score = -math.inf if state.best_score is None else state.best_score
        self._update(evaluations_since_best=0 if score > best_score else state.evaluations_since_best + 1)
        # Annealed weights are nearly always the best, so they win within the dev set's sampling error.
        is_annealed = self._recipe.decay > 0 and self.progress >= 1
        if is_best := score >= best_score - (result.score_tolerance if is_annealed else 0):
            self._update(best_score=score, best_step=state.steps)
        return is_best

    def _update(self, **changes: Any) -> None:
        self._state = self._state.model_copy(update=changes)

    @contextlib.contextmanager
    def defer_signals(self) -> Iterator[None]:
        """Make SIGINT and SIGTERM stop the run after the current step. A second SIGINT stops it at once."""
        numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        previous_handlers = {number: signal.signal(number, self._handle_signal) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous_handlers.items():
                signal.signal(number, handler)

    def _handle_signal(self, number: int, _: FrameType | None) -> None:
        # torchrun forwards a SIGINT that its workers have already received from the terminal.
        if self.signal == number == signal.SIGINT and "LOCAL_RANK" not in os.environ:
            raise KeyboardInterrupt
        self.signal = number

    def on_optimizer_step(self, args: TrainingArguments, *_: Any, **__: Any) -> None:
        seconds, is_interrupted = time.monotonic() - self._clock_origin, self.signal is not None
        if PartialState().num_processes > 1:  # all must agree on the rate, and on when to save and to stop
            values = torch.tensor([seconds, is_interrupted], device=args.device)
            torch.distributed.all_reduce(values, torch.distributed.ReduceOp.MAX)
            seconds, is_interrupted = values.tolist()
        self._update(steps=self._state.steps + 1, seconds=seconds)
        self._is_interrupted = bool(is_interrupted)

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        seconds, log_count = self._state.seconds, int(self.progress * _LOG_COUNT)
        control.should_training_stop = self._is_interrupted or self.is_finished
        if (evaluation_count := int(self.progress * self._recipe.evaluations)) > self._state.evaluations:
            control.should_evaluate = True
            self._update(evaluations=evaluation_count)
        if control.should_training_stop or seconds - self._saved_at >= self._recipe.checkpoint_seconds:
            control.should_save, self._saved_at = True, seconds
        # Logging detects divergence, so it precedes each evaluation and checkpoint.
        is_log_due = log_count > self._log_count or seconds - self._logged_at > _MAX_LOG_INTERVAL_SECONDS
        if is_log_due or control.should_evaluate or control.should_save:
            control.should_log, self._log_count, self._logged_at = True, log_count, seconds

    def on_evaluate(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        if self.is_finished:
            control.should_training_stop = control.should_save = True

    def on_train_end(self, *_: Any, **__: Any) -> None:
        """A user's callback that sets `should_training_stop` finishes the run, as early stopping does."""
        self._is_stopped_by_callback = not self._is_interrupted
