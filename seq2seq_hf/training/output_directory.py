"""A run's output directory. After a crash at any moment, each checkpoint in it is complete or marked as not."""

import contextlib
import json
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open

from seq2seq_hf.atomic import STAGING_NAME, replace_atomically, sync_paths, update_directory
from seq2seq_hf.errors import UserError
from seq2seq_hf.store.facts import Facts
from seq2seq_hf.store.folder import CONFIG, METRICS, WEIGHTS
from seq2seq_hf.training.record import RunRecord
from seq2seq_hf.training.schedule import RunState

BEST_WEIGHTS, TRAINER_STATE = "best.safetensors", "trainer_state.json"
WRITE_ERRORS = (OSError, RuntimeError, SafetensorError)  # what the libraries raise on a full disk
_RECORD, _LOCK = "run.json", ".lock"
_RUN_STATE = "run_state.json"  # written last: a checkpoint that has it is complete
_CHECKPOINT_FILES = (WEIGHTS, BEST_WEIGHTS, TRAINER_STATE, "optimizer.pt", "scheduler.pt")
_IGNORED_FILES = {_LOCK, STAGING_NAME, ".DS_Store", "Thumbs.db"}


class OutputDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser()
        self.checkpoints_path = self.path / "checkpoints"

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        """Create and lock the directory. If the block writes nothing, a directory created here is removed."""
        lock = FileLock(self.path / _LOCK, blocking=False)
        try:
            is_new = not self.path.exists()
            if self.path.is_file() or (not is_new and _RECORD not in (self._list_files() or {_RECORD})):
                raise self._create_not_empty_error()
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise UserError(f"Another process is training in {self.path}. Wait, or give another --out.") from None
        except OSError as error:
            raise UserError(f"Cannot use {self.path} for output: {error.strerror}. Give another --out.") from error
        try:
            yield
        finally:
            lock.release()
            with contextlib.suppress(OSError):
                if is_new and not self._list_files():
                    shutil.rmtree(self.path)

    def _list_files(self) -> set[str]:
        return {file.name for file in self.path.iterdir()} - _IGNORED_FILES

    def _create_not_empty_error(self) -> UserError:
        return UserError(f"{self.path} already holds other files. Give --out a new or empty directory.")

    def read_record(self) -> RunRecord | None:
        """Return the record of an earlier run, unless that run saved neither a checkpoint nor a model."""
        if not (self.path / _RECORD).is_file():
            return None
        try:
            record = RunRecord.parse((self.path / _RECORD).read_bytes())
        except UserError:
            raise
        except ValueError:
            raise self._create_not_empty_error() from None
        return record if self.find_last_checkpoint() or (self.path / CONFIG).exists() else None

    def write_record(self, record: RunRecord) -> None:
        with self.stage_files(_RECORD) as staging_directory:
            (staging_directory / _RECORD).write_text(record.model_dump_json(indent=2), encoding="utf-8")

    def read_facts(self) -> Facts:
        """Return the facts of the saved model or, if there is none yet, of the last checkpoint."""
        return Facts.read(self.path if (self.path / METRICS).is_file() else self.find_last_checkpoint() or self.path)

    @contextlib.contextmanager
    def stage_files(self, description: str) -> Iterator[Path]:
        """Yield a staging directory, then move its files in: `config.json` last, since it marks a whole model."""
        try:
            with update_directory(self.path, last=CONFIG) as staging_directory:
                yield staging_directory
        except WRITE_ERRORS as error:
            raise self.create_write_error(description, error) from error

    def create_write_error(self, description: str, error: Exception) -> UserError:
        is_full = self.path.is_dir() and shutil.disk_usage(self.path).free < 2**20
        fallback = f" The last good checkpoint is {checkpoint}." if (checkpoint := self.find_last_checkpoint()) else ""
        return UserError(
            f"Cannot write {description} in {self.path}: {'the disk is full' if is_full else error}.{fallback} "
            "Fix that, and run the same command to resume."
        )

    def get_checkpoint_path(self, step: int) -> Path:
        return self.checkpoints_path / f"checkpoint-{step}"

    def find_last_checkpoint(self) -> Path | None:
        complete_checkpoints = (path for path in self._list_checkpoints() if (path / _RUN_STATE).is_file())
        return max(complete_checkpoints, key=_parse_step, default=None)

    def _list_checkpoints(self) -> list[Path]:
        """Skip a user's copy, such as `checkpoint-9-backup`."""
        return [path for path in self.checkpoints_path.glob("checkpoint-*") if _parse_step(path) >= 0]

    def read_state(self) -> RunState:
        """Return the state of the last checkpoint, after verifying that all its files can be read."""
        if not (checkpoint := self.find_last_checkpoint()):
            return RunState()
        path = checkpoint / _RUN_STATE
        try:
            state = RunState.model_validate_json(path.read_bytes())
            for path in sorted({*checkpoint.iterdir(), *(checkpoint / name for name in _CHECKPOINT_FILES)}):
                _verify_file(path)
        except (OSError, ValueError, zipfile.BadZipFile, SafetensorError) as error:
            raise UserError(
                f"Cannot resume: {path} is damaged or missing. Restore it, delete {self.checkpoints_path} to start "
                f"the run again, or keep the weights with --from {checkpoint} and another --out."
            ) from error
        return state

    def commit_checkpoint(self, state: RunState) -> None:
        """Mark the newest checkpoint as complete, and only then remove the others."""
        checkpoint = self.get_checkpoint_path(state.steps)
        sync_paths(*checkpoint.iterdir(), self.checkpoints_path)
        with replace_atomically(checkpoint / _RUN_STATE) as staging_path:
            staging_path.write_text(state.model_dump_json())
        self.remove_checkpoints(keep=checkpoint)

    def remove_checkpoints(self, keep: Path | None) -> None:
        for checkpoint in self._list_checkpoints():
            if checkpoint != keep:
                (checkpoint / _RUN_STATE).unlink(missing_ok=True)
                shutil.rmtree(checkpoint, ignore_errors=True)
        if keep is None and self.checkpoints_path.is_dir() and not any(self.checkpoints_path.iterdir()):
            self.checkpoints_path.rmdir()


def _parse_step(checkpoint: Path) -> int:
    number = checkpoint.name.removeprefix("checkpoint-")
    return int(number) if number.isdecimal() else -1


def _verify_file(path: Path) -> None:
    if path.name.startswith("."):  # such as the `._` metadata files of macOS
        return
    if path.suffix == ".json":
        json.loads(path.read_bytes())
    elif path.suffix == ".safetensors":
        with safe_open(path, "numpy"):  # checks the file's length against its header
            pass
    elif path.suffix in (".pt", ".pth"):
        with zipfile.ZipFile(path) as archive:
            if member := archive.testzip():
                raise ValueError(f"{member} has a wrong checksum")
