"""The process of a `Job`: `python -m` this, with the job's scratch directory. It reports in lines of JSON."""

import contextlib
import json
import os
import shutil
import signal
import sys
import threading
from pathlib import Path
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState

from seq2seq_hf.errors import UserError
from seq2seq_hf.training.run import train
from seq2seq_hf.ui.training_job import RECIPES_FILE

_NICENESS = 10  # the demo's other tabs come first
_EARLY_EVALUATION_STEPS = (5, 25)  # a small corpus is nearly learned by the first regular evaluation


class Reporter(TrainerCallback):
    """Reports a run's progress, and finishes the run early on request."""

    def __init__(self) -> None:
        self.run_index = 0
        self.is_training = self.should_stop = False

    def report_event(self, **event: Any) -> None:
        with contextlib.suppress(OSError):  # the demo has exited
            print(json.dumps({"run": self.run_index, **event}), flush=True)

    def wait_for_stop_request(self) -> None:
        """A byte on standard input requests a stop. So does its end, which means that the demo has exited."""
        os.read(sys.stdin.fileno(), 1)
        self.should_stop = True
        if not self.is_training:
            signal.raise_signal(signal.SIGINT)

    def on_train_begin(self, *_: Any, **__: Any) -> None:
        self.is_training = True

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        if self.should_stop:
            control.should_training_stop = True
        if self.should_stop or state.global_step in _EARLY_EVALUATION_STEPS:
            control.should_log = control.should_evaluate = True

    def on_log(self, args: Any, state: TrainerState, control: TrainerControl, **event: Any) -> None:
        self.report_event(log=event["logs"] | {"step": state.global_step})

    def on_evaluate(self, args: Any, state: TrainerState, control: TrainerControl, **event: Any) -> None:
        self.report_event(step=state.global_step, samples=event["result"].samples)


def run_job(scratch_directory: Path) -> None:
    reporter = Reporter()
    threading.Thread(target=reporter.wait_for_stop_request, daemon=True).start()
    try:
        for index, settings in enumerate(json.loads((scratch_directory / RECIPES_FILE).read_bytes())):
            reporter.run_index, reporter.is_training = index, False
            result = train(callbacks=[reporter], **settings)
            reporter.report_event(is_saved=True)
            if reporter.should_stop or result.signal:
                break
    except UserError as error:
        reporter.report_event(error=str(error))
    finally:  # the demo may have been killed, and the uploads must not outlive the run
        shutil.rmtree(scratch_directory, ignore_errors=True)


if __name__ == "__main__":
    if os.name == "posix":
        os.nice(_NICENESS)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits SIG_IGN
    run_job(Path(sys.argv[1]))
