"""The pairs of one corpus in memory, packed as UTF-8: Python objects would take three times the space."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import batched, compress, groupby, repeat
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np

from seq2seq_hf.data.report import Pair, Report

BATCH_ROWS = 10_000
PROGRESS_INTERVAL_SECONDS = 5
_SEPARATOR = "\0"  # which every reader refuses in text


class ProgressLog:
    """Prints a line to standard error every few seconds. Unlike a bar, that also reads well in a log file."""

    def __init__(self) -> None:
        self._last_time = time.monotonic()

    def update(self, message: str) -> None:
        if time.monotonic() - self._last_time >= PROGRESS_INTERVAL_SECONDS:
            print(message, file=sys.stderr, flush=True)
            self._last_time = time.monotonic()


class Batch(NamedTuple):
    """One or more consecutive pairs of one file."""

    file: str
    lines: np.ndarray
    packed_sources: bytes
    packed_targets: bytes

    @classmethod
    def pack(cls, file: str, lines: Iterable[int], sources: Iterable[str], targets: Iterable[str]) -> Self:
        return cls(file, np.fromiter(lines, np.int32), *(_SEPARATOR.join(side).encode() for side in (sources, targets)))

    def unpack_sides(self) -> tuple[list[str], list[str]]:
        return self.packed_sources.decode().split(_SEPARATOR), self.packed_targets.decode().split(_SEPARATOR)

    def unpack_pairs(self) -> list[Pair]:
        return list(map(Pair._make, zip(*self.unpack_sides(), repeat(self.file), self.lines.tolist())))

    def select(self, mask: np.ndarray) -> Self:
        if mask.all():
            return self
        selectors = mask.tolist()
        return self.pack(self.file, self.lines[mask], *(compress(side, selectors) for side in self.unpack_sides()))


class PackedPairs:
    """Every operation works on one batch at a time, so the text is never held twice."""

    def __init__(self, name: str, progress: ProgressLog, pairs: Iterable[Pair] = ()) -> None:
        self.name, self._progress = name, progress
        self._batches: list[Batch] = []
        row_count = 0
        for batch in _pack_batches(pairs):
            self._batches.append(batch)
            row_count += len(batch.lines)
            progress.update(f"Reading {name}: {row_count:,} rows")

    def __len__(self) -> int:
        return sum(len(batch.lines) for batch in self._batches)

    def __iter__(self) -> Iterator[Pair]:
        return (pair for batch in self._batches for pair in batch.unpack_pairs())

    def iterate_batches(self, activity: str) -> Iterator[Batch]:
        """Yield the batches, and log progress under the verb `activity`."""
        row_count, total = 0, len(self)
        for batch in self._batches:
            yield batch
            row_count += len(batch.lines)
            self._progress.update(f"{activity} {self.name}: {row_count:,} of {total:,} rows")

    def transform(self, activity: str, function: Callable[[list[Pair]], list[Pair]]) -> None:
        """Replace the pairs of each batch with what `function` returns for them."""
        for index, batch in enumerate(self.iterate_batches(activity)):
            self._batches[index] = next(_pack_batches(function(batch.unpack_pairs())), Batch.pack("", (), (), ()))
        self._remove_empty_batches()

    def map_sides(self, activity: str, function: Callable[[str], int]) -> np.ndarray:
        """Return `function` of each source and target, as unsigned 64-bit integers of shape (pairs, 2)."""
        values = [
            np.array([list(map(function, side)) for side in batch.unpack_sides()], np.uint64).T
            for batch in self.iterate_batches(activity)
        ]
        return np.concatenate([np.empty((0, 2), np.uint64), *values])

    def extract(self, mask: np.ndarray) -> "PackedPairs":
        """Remove the pairs that `mask` selects, and return them."""
        extracted, start = PackedPairs(self.name, self._progress), 0
        for index, batch in enumerate(self.iterate_batches("Filtering")):
            batch_mask = mask[start : (start := start + len(batch.lines))]
            if batch_mask.any():
                extracted._batches.append(batch.select(batch_mask))
                self._batches[index] = batch.select(~batch_mask)
        self._remove_empty_batches()
        return extracted

    def drop(self, mask: np.ndarray, reason: str, report: Report) -> None:
        """Remove the pairs that `mask` selects, and count them under `reason`."""
        for batch in self.extract(mask)._batches:
            for line in batch.lines.tolist():
                report.drop(reason, batch.file, line)

    def take(self, indices: Iterable[int]) -> list[Pair]:
        """Return the pairs at `indices`, in the order of the corpus."""
        mask, start, pairs = np.zeros(len(self), bool), 0, []
        mask[list(indices)] = True
        for batch in self._batches:
            batch_mask = mask[start : (start := start + len(batch.lines))]
            pairs += batch.select(batch_mask).unpack_pairs() if batch_mask.any() else []
        return pairs

    def swap_sides(self) -> None:
        self._batches = [Batch(file, lines, targets, sources) for file, lines, sources, targets in self._batches]

    def _remove_empty_batches(self) -> None:
        self._batches = [batch for batch in self._batches if len(batch.lines)]


def _pack_batches(pairs: Iterable[Pair]) -> Iterator[Batch]:
    for file, file_pairs in groupby(pairs, attrgetter("file")):
        for batch in batched(file_pairs, BATCH_ROWS):
            sources, targets, _, lines = zip(*batch, strict=True)
            yield Batch.pack(file, lines, sources, targets)
