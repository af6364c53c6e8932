"""The unit of data, and the account of what became of each one."""

from collections.abc import Callable
from typing import NamedTuple

from pydantic import BaseModel

SAMPLE_LINES = 5


class Pair(NamedTuple):
    """A sentence and its translation, or a poem's title and its text, with where they were read."""

    source: str
    target: str
    file: str
    line: int


class IssueCounter(BaseModel):
    """How often something happened, and the first few places."""

    count: int = 0
    lines: dict[str, list[int]] = {}

    def add(self, file: str, line: int) -> None:
        self.count += 1
        if self.count <= SAMPLE_LINES:
            self.lines.setdefault(file, []).append(line)

    def __str__(self) -> str:
        places = "; ".join(
            f"{file}, line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}" for file, lines in self.lines.items()
        )
        return f"{self.count:,} ({places}{', ...' * (self.count > SAMPLE_LINES)})"


class Report(BaseModel):
    """What was kept, dropped and changed, and what looks wrong. `str(report)` is written for a log."""

    unit: str = "pair"
    kept: int = 0
    drops: dict[str, IssueCounter] = {}
    changes: dict[str, IssueCounter] = {}
    warnings: list[str] = []

    @property
    def dropped(self) -> dict[str, int]:
        return {reason: counter.count for reason, counter in self.drops.items()}

    def drop(self, reason: str, file: str, line: int) -> None:
        _get_counter(self.drops, reason).add(file, line)

    def change(self, what: str, file: str, line: int) -> None:
        _get_counter(self.changes, what).add(file, line)

    def without(self, pairs: list[Pair], reason: str, is_faulty: Callable[[Pair], object]) -> list[Pair]:
        """Return the pairs that are not faulty, and count the others under `reason`."""
        kept = []
        for pair in pairs:
            if is_faulty(pair):
                self.drop(reason, pair.file, pair.line)
            else:
                kept.append(pair)
        return kept

    def details(self) -> list[str]:
        return [
            *(f"  dropped, {reason}: {counter}" for reason, counter in self.drops.items()),
            *(f"  changed, {what}: {counter}" for what, counter in self.changes.items()),
            *(f"Warning: {warning}" for warning in self.warnings),
        ]

    def __str__(self) -> str:
        read = self.kept + sum(self.dropped.values())
        return "\n".join([f"Kept {self.kept:,} of {read:,} {self.unit}{'s' * (read != 1)}.", *self.details()])


def _get_counter(counters: dict[str, IssueCounter], name: str) -> IssueCounter:
    if name not in counters:
        counters[name] = IssueCounter()
    return counters[name]
