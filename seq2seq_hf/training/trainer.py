"""The `Seq2SeqTrainer` of a run: token-budget batches, a cheaper loss, and checkpoints that are complete or absent."""

import contextlib
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from safetensors.torch import load, save_file
from torch import Tensor, nn
from transformers import (
    PreTrainedTokenizerFast,
    PrinterCallback,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    TrainerCallback,
    TrainerState,
)

from seq2seq_hf.errors import UserError
from seq2seq_hf.store.facts import Facts
from seq2seq_hf.store.loading import Saved
from seq2seq_hf.training.batches import Batch, BatchStream
from seq2seq_hf.training.loss import compute_summed_loss
from seq2seq_hf.training.optimizers import build_optimizer
from seq2seq_hf.training.output_directory import BEST_WEIGHTS, TRAINER_STATE, WRITE_ERRORS, OutputDirectory
from seq2seq_hf.training.plan import Plan
from seq2seq_hf.training.schedule import Schedule
from seq2seq_hf.training.task import DevSet

_UNLIMITED_STEPS = 10**9


@dataclass(frozen=True)
class Run:
    """The parts of a run that the Trainer works with."""

    plan: Plan
    model: Any
    tokenizer: PreTrainedTokenizerFast
    stream: BatchStream
    dev_set: DevSet
    has_dev: bool
    """If False, `dev_set` holds a few training rows, which only provide samples."""
    schedule: Schedule
    directory: OutputDirectory
    facts: Facts


class _Arguments(Seq2SeqTrainingArguments):
    @property
    def n_gpu(self) -> int:
        """Several GPUs take one process each, so never use DataParallel."""
        return min(super().n_gpu, 1)


def _build_arguments(plan: Plan, directory: OutputDirectory) -> Seq2SeqTrainingArguments:
    """The `Schedule` decides when to log, evaluate, save and stop, so the Trainer's own timers are off."""
    return _Arguments(
        output_dir=str(directory.checkpoints_path),
        max_steps=_UNLIMITED_STEPS,
        logging_strategy="no",
        save_strategy="no",
        disable_tqdm=True,
        ignore_data_skip=True,  # the stream starts at the saved position
        logging_nan_inf_filter=False,
        learning_rate=plan.learning_rate,
        max_grad_norm=plan.max_grad_norm,
        gradient_accumulation_steps=plan.accumulation,
        bf16=plan.bf16,
        use_cpu=plan.use_cpu,
        ddp_backend="gloo" if plan.use_cpu and int(os.environ.get("WORLD_SIZE", 1)) > 1 else None,
        ddp_find_unused_parameters=False,
        seed=plan.seed,
        report_to=[name for name in plan.report_to if name != "none"],
    )


class RecipeTrainer(Seq2SeqTrainer):
    """Overrides only public methods of the Trainer."""

    def __init__(self, run: Run, callbacks: Sequence[TrainerCallback] = ()) -> None:
        super().__init__(
            run.model,
            _build_arguments(run.plan, run.directory),
            train_dataset=run.stream.examples.dataset,
            processing_class=run.tokenizer,
            callbacks=[run.schedule, _CheckpointCommitter(self), *callbacks],
        )
        self.remove_callback(PrinterCallback)
        self.run = run
        self.best_weights: dict[str, Tensor] = {}
        self._batches = run.stream.iterate_batches(run.schedule.state.position)
        if checkpoint := run.directory.find_last_checkpoint():
            self.state = TrainerState.load_from_json(str(checkpoint / TRAINER_STATE))
            self.best_weights = load((checkpoint / BEST_WEIGHTS).read_bytes())  # Windows cannot delete a mapped file

    def run_schedule(self) -> None:
        """Train from the last checkpoint, if any, until the schedule stops the run."""
        checkpoint = self.run.directory.find_last_checkpoint()
        try:
            with contextlib.closing(self._batches):
                self.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
        except torch.OutOfMemoryError as error:
            accumulation = 2 * self.run.plan.accumulation
            raise UserError(
                f"The {self.args.device.type} device is out of memory. Resume with --set accumulation={accumulation}."
            ) from error
        except WRITE_ERRORS as error:
            if self.control.should_save and not self.control.should_evaluate:
                raise self.run.directory.create_write_error("a checkpoint", error) from error
            raise

    def get_train_dataloader(self) -> Iterator[Batch]:  # type: ignore[override]
        return self._batches

    def get_batch_samples(self, epoch_iterator: Iterator[Batch], *_: Any) -> tuple[list, int]:  # type: ignore[override]
        batch = next(epoch_iterator)
        self.run.schedule.record_batch(batch)
        inputs = [{name: torch.from_numpy(array) for name, array in part.items()} for part in batch.micro_batches]
        return inputs, batch.token_count

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        self.optimizer = build_optimizer(self.run.model, self.run.plan)
        return self.optimizer

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> torch.optim.lr_scheduler.LRScheduler:
        optimizer, schedule = optimizer or self.optimizer, self.run.schedule
        self.lr_scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda _: schedule.compute_rate_factor())
        return self.lr_scheduler

    def compute_loss(  # type: ignore[override]
        self, model: nn.Module, inputs: dict[str, Tensor], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Tensor:
        features, labels = self.run.stream.examples.compute_features(model, inputs)
        sample = inputs.get("softmax_ids"), inputs.get("softmax_weights")
        with self.accelerator.autocast():
            loss = compute_summed_loss(features, labels, self.run.model.lm_head, self.run.plan.label_smoothing, *sample)
        # The count covers all processes, whose gradients are then averaged.
        return loss * self.args.world_size / num_items_in_batch

    def floating_point_ops(self, inputs: dict[str, Any]) -> int:
        return 0  # the Trainer's estimate iterates over all parameters at every step, and nothing reads it

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        """Add the run's clock and token count. Stop a run that has diverged, before it is saved."""
        state = self.run.schedule.state
        if not math.isfinite(logs.get("loss", 0) + logs.get("grad_norm", 0)):
            checkpoint = self.run.directory.find_last_checkpoint()
            remedy = f", another --out, and --from the last good checkpoint, {checkpoint}." if checkpoint else "."
            raise UserError(
                f"The loss or its gradient is NaN at step {state.steps}. Train again with a lower learning_rate{remedy}"
            )
        self.state.epoch = state.epochs_done
        super().log(logs | {"seconds": state.seconds, "tokens": state.tokens}, start_time)

    def evaluate(self, *_: Any, **__: Any) -> dict[str, float]:
        """Score the dev set, and copy the weights if they are the best so far."""
        run = self.run
        result = run.dev_set.score(Saved(run.model, run.tokenizer, {}), final=False)
        if run.has_dev:
            if run.schedule.record_evaluation(result):
                parameters = run.model.named_parameters()
                self.best_weights = {name: weight.detach().to("cpu", copy=True) for name, weight in parameters}
            self.log(result.metrics)
        else:
            result = replace(result, metrics={}, summary="none, so these samples are from the training data")
        notify = self.callback_handler.on_evaluate
        self.control = notify(self.args, self.state, self.control, result.metrics, result=result)
        return result.metrics


@dataclass
class _CheckpointCommitter(TrainerCallback):
    """Adds the run's own files to each checkpoint that the Trainer saves."""

    trainer: RecipeTrainer

    def on_save(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        run = self.trainer.run
        self.trainer.accelerator.wait_for_everyone()
        if args.should_save:
            checkpoint = run.directory.get_checkpoint_path(run.schedule.state.steps)
            try:
                save_file(self.trainer.best_weights, checkpoint / BEST_WEIGHTS)
                run.facts.write(checkpoint)
                run.directory.commit_checkpoint(run.schedule.state)
            except WRITE_ERRORS as error:
                raise run.directory.create_write_error("a checkpoint", error) from error
