"""Training runs in a process of their own, as the Train tab sees them."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seq2seq_hf.resources import PACKAGE

RECIPES_FILE = "recipes.json"


@dataclass
class Run:
    label: str
    settings: dict[str, Any]
    """The arguments of `train`, with `minutes` or `steps`."""
    history: list[dict[str, float]] = field(default_factory=list)
    samples: list[tuple[int, list[str]]] = field(default_factory=list)
    """The step of each evaluation, with its sample translations."""
    is_saved: bool = False

    @property
    def directory(self) -> Path:
        return Path(self.settings["out"])

    @property
    def progress(self) -> float:
        if self.is_saved or not self.history:
            return float(self.is_saved)
        last_entry, minutes = self.history[-1], self.settings.get("minutes")
        return min(last_entry["seconds"] / 60 / minutes if minutes else last_entry["step"] / self.settings["steps"], 1)


class Job:
    """Trains `runs` in order. `scratch_directory` holds their uploads and their cache, and is deleted afterwards."""

    def __init__(self, runs: Sequence[Run], scratch_directory: tempfile.TemporaryDirectory) -> None:
        self.runs, self._scratch_directory = runs, scratch_directory
        self.error, self.event_count = "", 0
        self.is_running, self.is_stopping = True, False
        scratch_path = Path(scratch_directory.name)
        (scratch_path / RECIPES_FILE).write_text(json.dumps([run.settings for run in runs]))
        variables = {
            "PYTHONPATH": os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")])),
            "SEQ2SEQ_HF_CACHE": str(scratch_path / "cache"),
            "OMP_WAIT_POLICY": "PASSIVE",  # spinning threads would stall both processes whenever the demo has work
        }
        self._process = subprocess.Popen(
            [sys.executable, "-m", "seq2seq_hf.ui.training_process", str(scratch_path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # it has the user's sentences
            bufsize=0,
            env=os.environ | variables,
        )
        threading.Thread(target=self._read_events, daemon=True).start()

    def stop(self) -> None:
        """Make the current run score and save its model, and skip the others."""
        self.is_stopping = True
        self.event_count += 1
        with contextlib.suppress(OSError, ValueError):  # the process has just ended
            if self._process.stdin:
                self._process.stdin.write(b"\n")

    def _read_events(self) -> None:
        with self._scratch_directory, self._process as process:
            for line in process.stdout or ():
                if line.startswith(b'{"run"'):
                    self._apply_event(json.loads(line))
        if not self.error and self.is_stopping and not self.runs[0].is_saved:
            self.error = "Stopped before the first step, so there is no model."
        elif not self.error and process.returncode and not self.is_stopping:
            self.error = (
                f"Training ended with status {process.returncode}. The command seq2seq-hf train shows the cause."
            )
        self.is_running = False
        self.event_count += 1

    def _apply_event(self, event: dict[str, Any]) -> None:
        run = self.runs[event["run"]]
        if "log" in event:
            run.history.append(event["log"])
        if "samples" in event:
            run.samples.append((event["step"], event["samples"]))
        run.is_saved = event.get("is_saved", False)
        self.error = event.get("error", "").replace(f"{self._scratch_directory.name}{os.sep}", "")
        self.event_count += 1
