"""The output file of `synthesize`, with a write-ahead journal that makes it resumable after a crash."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from seq2seq_hf.atomic import replace_atomically
from seq2seq_hf.errors import UserError

_SUFFIXES = (".tsv", ".txt", "")


class SynthesisSettings(BaseModel):
    """The settings that determine the translations, and so must match when a run resumes."""

    teacher: str
    source: str = Field(min_length=1)
    target: str = Field(min_length=1)
    num_beams: int = Field(ge=1, le=64)
    prefix: str | None


class JournalEntry(BaseModel):
    """The totals after the last chunk, and that chunk's `rows`, which start at byte `offset` of the output."""

    settings: SynthesisSettings
    sentence_count: int = 0
    input_hash: str = ""
    pair_count: int = 0
    dropped: dict[str, int] = {}
    offset: int = 0
    rows: str = ""

    @property
    def end_offset(self) -> int:
        return self.offset + len(self.rows.encode())


class PairFile:
    """An append-only TSV file. Rows go to the journal first, so a torn write is completed and never truncated."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in _SUFFIXES or path.is_dir():
            raise UserError(f"The output is a file of tab-separated text. Give a name that ends in .tsv, not {path}.")
        self.path = path
        self._journal_path = path.with_name(f"{path.name}.progress.json")

    @contextmanager
    def lock(self) -> Iterator[None]:
        try:
            with FileLock(self.path.with_name(f".{self.path.name}.lock"), blocking=False):
                yield
        except Timeout:
            raise UserError(f"Another process is writing {self.path}. Wait, or give another output.") from None
        except OSError as error:
            raise UserError(
                f"Cannot write {self.path}: {error.strerror}. Fix that, and run the same command to resume."
            ) from error

    def recover(self, settings: SynthesisSettings) -> JournalEntry:
        """Return the last journal entry, after completing its write if that was interrupted."""
        if not self.path.exists() or not self.path.stat().st_size:
            return JournalEntry(settings=settings)
        try:
            entry = JournalEntry.model_validate_json(self._journal_path.read_bytes())
        except (FileNotFoundError, ValueError):
            raise UserError(
                f"{self.path} exists without a valid {self._journal_path.name} to resume from. Give another output."
            ) from None
        for name, value in entry.settings:
            if value != getattr(settings, name):
                raise UserError(f"{self.path} was started with {name}={value!r}. Repeat that, or give another output.")
        expected_tail = entry.rows.encode()
        with self.path.open("rb") as file:
            file.seek(entry.offset)
            tail = file.read(len(expected_tail) + 1)
        if self.path.stat().st_size < entry.offset or not expected_tail.startswith(tail):
            raise UserError(f"{self.path} was modified after the last run, so it cannot resume. Give another output.")
        if missing_bytes := expected_tail[len(tail) :]:
            _append_durably(self.path, missing_bytes)
        return entry

    def append(self, entry: JournalEntry) -> None:
        with replace_atomically(self._journal_path) as staging_path:
            staging_path.write_bytes(entry.model_dump_json().encode())
        _append_durably(self.path, entry.rows.encode())


def _append_durably(path: Path, content: bytes) -> None:
    with path.open("ab") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
