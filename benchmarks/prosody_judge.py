"""A second opinion on regulated verse. It shares only the table with the package, so that it can catch the package."""

import functools
import itertools
from collections.abc import Sequence

from seq2seq_hf.resources import PACKAGE


@functools.cache
def _readings() -> dict[str, set[tuple[str, str]]]:
    readings: dict[str, set[tuple[str, str]]] = {}
    for row in (PACKAGE / "poetry/tables/pingshui.tsv").read_text(encoding="utf-8").splitlines():
        group, tone, characters = row.split("\t")
        for character in characters:
            readings.setdefault(character, set()).add((group[3:], "L" if tone == "level" else "O"))
    return readings


def broken_rules(lines: Sequence[str], group: str | None = None) -> set[str]:
    """Of `shape`, `rhyme` and `tones`, for Traditional lines. A character that the table lacks fits nowhere."""
    if len(lines) not in (4, 8) or {len(line) for line in lines} not in ({5}, {7}):
        return {"shape"}
    ends = [{name for name, tone in _readings().get(line[-1], ()) if tone == "L"} for line in lines]
    groups = set.intersection(*ends[1::2], *([{group}] if group else []))
    rhymes = groups and len({line[-1] for line in lines[1::2]}) == len(lines) // 2
    first_rhymes = groups & ends[0] and all(line[-1] != lines[0][-1] for line in lines[1::2])
    endings = ["LO" if first_rhymes else "O", *("LO" * 4)[: len(lines) - 1]]
    keeps_tones = any(all(map(_fits, lines, seconds, endings)) for seconds in ("LOOLLOOL", "OLLOOLLO"))
    return {name for name, passes in (("rhyme", rhymes), ("tones", keeps_tones)) if not passes}


def _fits(line: str, second: str, endings: str) -> bool:
    choices = [{tone for _, tone in _readings().get(character, ())} for character in line]
    even = ("LOL" if second == "L" else "OLO")[: len(line) // 2]
    return any(
        tones[1::2] == even and tones[-1] in endings and not tones.endswith(("LLL", "OLOOL"))
        for tones in map("".join, itertools.product(*choices))
    )
