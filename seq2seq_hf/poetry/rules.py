"""The rules of regulated verse and their licences, stated once for the checker and the poet.

Both search for the assignments of tones that violate the fewest rules: the checker for a whole poem, the poet for a
template that is mostly blank. The licences follow Wang Li's 诗词格律.
"""

import functools
import itertools
import operator
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from seq2seq_hf.poetry.pingshui import (
    EITHER,
    LEVEL,
    LEVEL_SOUNDS,
    OBLIQUE,
    RHYME_SOUNDS,
    get_neighbour_sounds,
    get_rhyme_groups,
    get_tones,
)

WIDTHS = (5, 7)
PATTERN_RULES = ("alternation", "opposition", "adhesion")
LICENCES = {
    "transposed tones": "the line ends 平仄平仄 in place of 平平仄仄 (特拗)",
    "rescue in the couplet": "a level tone, third from the end of the next line, offsets this one (对句相救)",
    "rescue in the line": "this level tone offsets the oblique one two characters before it (孤平拗救)",
    "neighbouring rhyme": "the first line may rhyme in a neighbouring group (孤雁出群)",
}
# Patterns at the end of a line.
RESCUED_LONE_LEVEL = (OBLIQUE, LEVEL, LEVEL, OBLIQUE, LEVEL)
_LONE_LEVEL = (OBLIQUE, LEVEL, OBLIQUE, OBLIQUE, LEVEL)
_TRANSPOSED = (LEVEL, OBLIQUE, LEVEL, OBLIQUE)  # the tone before these is usually level, but 昔闻洞庭水 is accepted
_COST = operator.attrgetter("cost")

type Tones = tuple[int, ...]


class RuleViolation(NamedTuple):
    line: int
    column: int
    rule: str


class ToneAssignment(NamedTuple):
    patterns: tuple[list[Tones], ...] = ()
    """For each line, the equally good tone patterns."""
    violations: tuple[RuleViolation, ...] = ()
    licences: tuple[RuleViolation, ...] = ()
    """Violations that a licence excuses, under the licence's name."""
    blank_violation_count: int = 0

    @property
    def cost(self) -> tuple[int, int, int]:
        """An unavoidable violation should fall on the character that causes it, not on a blank."""
        return len(self.violations), self.blank_violation_count, len(self.licences)

    def join(self, other: Self) -> Self:
        return type(self)(*map(operator.add, self, other))


class _LineState(NamedTuple):
    """All that the next line depends on."""

    second_tone: int = 0
    """The tone that the line's pattern requires of its second character; 0 for a line of an irregular width."""
    needs_rescue: bool = False


def find_best_rhymes(ends: Sequence[int]) -> list[int]:
    """Return the sounds of the groups in which the most even lines can end, preferring the first line's."""
    sounds = [1 << index for index in range(len(get_rhyme_groups()))]
    votes = Counter(sound for end in ends[1::2] for sound in sounds if end & sound)
    best = [sound for sound in sounds if votes[sound] == max(votes.values(), default=0)]
    return [sound for sound in best if ends[0] & sound] or best


def find_best_assignments(lines: Sequence[Sequence[int]], rhymes: int) -> list[ToneAssignment]:
    """Return the cheapest assignments, by dynamic programming over the lines.

    Args:
        lines: Each character's sound mask; 0 for a blank or an unknown character, which fits anywhere.
        rhymes: The mask of the groups that the poem may rhyme in.
    """
    assignments = {_LineState(): ToneAssignment()}
    for index, line in enumerate(lines):
        tones, end = tuple(map(get_tones, line)), line[-1]
        is_in_rhyme = bool(end & (rhymes | LEVEL_SOUNDS - RHYME_SOUNDS)) or not end
        is_neighbour = index == 0 and bool(end & get_neighbour_sounds(rhymes))
        extended: dict[_LineState, ToneAssignment] = {}
        for previous, assignment in assignments.items():
            for state, addition in _assign_line(tones, index, is_in_rhyme, is_neighbour, previous).items():
                joined = assignment.join(addition)
                extended[state] = min(extended.get(state, joined), joined, key=_COST)
        assignments = extended
    complete = [assignment for state, assignment in assignments.items() if not state.needs_rescue]
    min_cost = min(map(_COST, complete))
    return [assignment for assignment in complete if assignment.cost == min_cost]


@functools.lru_cache(maxsize=4096)
def _assign_line(
    tones: Tones, index: int, is_in_rhyme: bool, is_neighbour: bool, previous: _LineState
) -> dict[_LineState, ToneAssignment]:
    """Return the cheapest assignment of one line for each resulting state. Of an irregular line, judge only the end."""
    is_regular, last = len(tones) in WIDTHS, len(tones) - 1
    choices = [[tone for tone in (LEVEL, OBLIQUE) if (allowed or EITHER) & tone] for allowed in tones]
    best: dict[_LineState, ToneAssignment] = {}
    for pattern in itertools.product(*(choices if is_regular else choices[-1:])):
        ending = _check_ending(pattern[-1], index, is_in_rhyme, is_neighbour)
        if (ending and not tones[last]) or (previous.needs_rescue and pattern[-3:-2] != (LEVEL,)):
            continue
        for state, marks in _check_pattern(pattern, index, previous) if is_regular else [(_LineState(), {})]:
            found = [RuleViolation(index, *mark) for mark in [*marks, *((last, rule) for rule in ending)]]
            violations = tuple(violation for violation in found if violation.rule not in LICENCES)
            licences = tuple(violation for violation in found if violation.rule in LICENCES)
            blank_count = sum(not tones[violation.column] for violation in violations)
            assignment = ToneAssignment(([pattern],), violations, licences, blank_count)
            if state not in best or assignment.cost < best[state].cost:
                best[state] = assignment
            elif assignment[1:] == best[state][1:]:
                best[state].patterns[0].append(pattern)
    return best


def _check_pattern(
    pattern: Tones, index: int, previous: _LineState
) -> Iterator[tuple[_LineState, list[tuple[int, str]]]]:
    """Yield each way to interpret a line: its state, and the columns and names of its violations and licences."""
    last, is_second_line = len(pattern) - 1, bool(index % 2)
    for second_tone in (pattern[1], EITHER - pattern[1]):
        marks = []
        if previous.second_tone and (previous.second_tone == second_tone) == is_second_line:
            marks.append((1, "opposition" if is_second_line else "adhesion"))
        if pattern[-5:] == _LONE_LEVEL:
            marks.append((last - 3, "lone level"))
        if pattern[-3:] == (LEVEL,) * 3:
            marks.append((last - 2, "three level"))
        expected = zip(range(1, last, 2), itertools.cycle((second_tone, EITHER - second_tone)))
        wrong = [(column, "alternation") for column, tone in expected if pattern[column] != tone]
        yield _LineState(second_tone), marks + wrong
        if not is_second_line and wrong[-1:] == [(last - 1, "alternation")]:
            if pattern[-4:] == _TRANSPOSED:
                yield _LineState(second_tone), [*marks, *wrong[:-1], (last - 1, "transposed tones")]
            elif pattern[-4] == pattern[-2] == pattern[-1] == OBLIQUE:
                yield _LineState(second_tone, True), [*marks, *wrong[:-1], (last - 1, "rescue in the couplet")]


def _check_ending(tone: int, index: int, is_in_rhyme: bool, is_neighbour: bool) -> list[str]:
    if index % 2:
        return [] if tone == LEVEL and is_in_rhyme else ["rhyme"]
    if tone == OBLIQUE or (index == 0 and is_in_rhyme):
        return []
    return ["neighbouring rhyme" if is_neighbour else "ending"]
