"""Check any poem against the rules of regulated verse."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from seq2seq_hf.errors import UserError
from seq2seq_hf.poetry.analysis import Analysis, analyze_lines
from seq2seq_hf.poetry.dictionary import Gloss, gloss_line
from seq2seq_hf.poetry.extraction import extract_verse
from seq2seq_hf.poetry.forms import form_of
from seq2seq_hf.poetry.pingshui import EITHER, LEVEL, OBLIQUE, TONE_NAMES, get_tones, list_groups
from seq2seq_hf.poetry.readings import Reading, get_readings, merge_sounds
from seq2seq_hf.poetry.rules import LICENCES, PATTERN_RULES, WIDTHS, RuleViolation
from seq2seq_hf.text.chinese import each_simplified, is_traditional

MAX_CHARACTERS = 5000
TONE_MARKS = {"level": "平", "oblique": "仄", "either": "中", "unknown": "？"}
_REASONS = {
    "alternation": "so that the even positions alternate (替)",
    "opposition": "because a couplet's lines have opposite tones at each even position (对)",
    "adhesion": "because a couplet starts with the even-position tones of the line above (粘)",
    "three level": "or the line ends in three level tones (三平调)",
    "ending": "because this line does not rhyme",
}


@dataclass(frozen=True)
class Finding:
    """A fault, or a licence that the poem takes."""

    rule: str
    line: int
    position: int
    """Both counted from 1."""
    character: str
    message: str

    def __str__(self) -> str:
        return f"Line {self.line}, character {self.position} ({self.character}), {self.rule}: {self.message}."


@dataclass(frozen=True)
class Check:
    lines: list[str]
    form: str | None
    """The regulated form whose shape the poem has."""
    readings: list[list[Reading]]
    tones: list[list[str]]
    """`level`, `oblique` or `unknown`; outside a regulated form also `either`, where no word decides."""
    rhyme: str | None
    """The level-tone group that the most even lines end in."""
    rhyming_lines: list[int]
    """Counted from 1."""
    faults: list[Finding]
    licences: list[Finding]
    heading: str = ""
    """The text around the verse, such as a title and an author, which was not judged."""

    @property
    def rhymes(self) -> bool:
        return self.rhyme is not None and not any(fault.rule == "rhyme" for fault in self.faults)

    @property
    def keeps_pattern(self) -> bool:
        """Whether the even positions alternate, oppose and agree as they should, or under a licence."""
        is_regular = all(len(line) in WIDTHS for line in self.lines)
        return is_regular and not any(fault.rule in PATTERN_RULES for fault in self.faults)

    @property
    def unknown(self) -> str:
        """The characters whose tone is not known. No rule is held against them."""
        pairs = zip("".join(self.lines), (tone for line in self.tones for tone in line), strict=True)
        return "".join(dict.fromkeys(character for character, tone in pairs if tone == "unknown"))

    @property
    def pinyin(self) -> list[list[str]]:
        return [[reading.pinyin for reading in line] for line in self.readings]

    @property
    def glosses(self) -> list[list[Gloss]]:
        """Each line's words, with their meanings in English."""
        return list(map(gloss_line, self.lines, self.readings))

    def as_dict(self) -> dict[str, Any]:
        fields = asdict(replace(self, readings=[]))
        del fields["readings"]
        return fields | {name: getattr(self, name) for name in ("pinyin", "rhymes", "keeps_pattern", "unknown")}


def check_poem(text: str) -> Check:
    """Judge a poem, in either script, by the Pingshui table. `text` may include what a website shows around it."""
    lines, heading = extract_verse(text, MAX_CHARACTERS)
    if not lines:
        raise UserError("Give a poem to check, such as 白日依山尽，黄河入海流。欲穷千里目，更上一层楼。")
    traditional = is_traditional("".join(lines))
    return replace(build_check(analyze_lines(lines, traditional), lines, traditional), heading=heading)


def build_check(analysis: Analysis, lines: Sequence[str], traditional: bool) -> Check:
    """Report `analysis` for `lines`, which may be in another script than the lines that were analysed."""
    form, ends = form_of(lines), [line[-1] for line in analysis.readings]
    rhyming = [index for index, end in enumerate(ends) if index % 2 and end.sound == analysis.rhyme]
    borrows_rhyme = any(licence.rule == "neighbouring rhyme" for licence in analysis.licences)
    if rhyming and (ends[0].sound == analysis.rhyme or borrows_rhyme):
        rhyming.insert(0, 0)
    convert = str if traditional else each_simplified
    rhyme = convert(list_groups(analysis.rhyme)[0]) if rhyming else None

    def create_finding(violation: RuleViolation, message: str) -> Finding:
        line, column, rule = violation
        return Finding(rule, line + 1, column + 1, lines[line][column], message)

    problems = [*_find_shape_problems(lines), *_find_repeated_rhymes(lines, rhyming)]
    for violation in analysis.violations:
        reading = analysis.readings[violation.line][violation.column]
        problems.append((violation, _describe_violation(violation, reading, convert(reading.group), rhyme)))
    possible_tones = [[get_tones(merge_sounds(readings)) for readings in line] for line in analysis.candidates]
    tones = [[reading.tone for reading in line] for line in analysis.readings] if form else possible_tones
    return Check(
        lines=list(lines),
        form=form.name if form else None,
        readings=analysis.readings,
        tones=[list(map(TONE_NAMES.__getitem__, line)) for line in tones],
        rhyme=rhyme,
        rhyming_lines=[index + 1 for index in rhyming],
        faults=[create_finding(*problem) for problem in sorted(problems)],
        licences=[create_finding(licence, LICENCES[licence.rule]) for licence in analysis.licences],
    )


def _describe_violation(violation: RuleViolation, reading: Reading, group: str, rhyme: str | None) -> str:
    """Say which tone or rhyme the character has, and which is needed."""
    if violation.rule == "lone level":
        return "it is the line's only level tone before the rhyme (孤平); make the character before or after it level"
    if not reading.tone:
        return "its tone is unknown, and neither tone fits the characters around it"
    expected_tone = LEVEL if violation.rule == "rhyme" else EITHER - reading.tone
    actual = f"{reading.pinyin} is {TONE_NAMES[reading.tone]}"
    if reading.tone == OBLIQUE and reading.tone_class == "入":
        actual += " (an entering tone, 入声)"
    if violation.rule == "rhyme":
        actual = f"{reading.pinyin} is in {group}" if reading.tone == LEVEL else actual
        message = f"{actual} and must be a level tone in {rhyme or 'the group of the other even lines'}"
    else:
        message = f"{actual} and must be {TONE_NAMES[expected_tone]}, {_REASONS[violation.rule]}"
    if violation.rule == "ending" and violation.line == 0 and rhyme:
        message += f"; it is in {group}, and the rhyme is {rhyme}"
    readings = get_readings(reading.traditional, traditional=True)
    if reading.tone != expected_tone and (others := [other for other in readings if other.tone == expected_tone]):
        reason = "is too rare to assume" if others[0].is_rare else f"({others[0].pinyin}) does not occur in this word"
        message += f". Its {TONE_NAMES[expected_tone]} reading {reason}"
    return message


def _find_shape_problems(lines: Sequence[str]) -> Iterator[tuple[RuleViolation, str]]:
    if form_of(lines):
        return
    width = Counter(map(len, lines)).most_common(1)[0][0]
    irregular = [index for index, line in enumerate(lines) if len(line) != width] if width in WIDTHS else [0]
    for index in irregular:
        length, expected = len(lines[index]), width if width in WIDTHS else "5 or 7"
        message = f"the line has {length} character{'s' * (length > 1)} and needs {expected}"
        yield RuleViolation(index, length - 1, "shape"), message
    if not irregular:
        message = f"the poem has {len(lines)} line{'s' * (len(lines) > 1)} and needs 4 or 8"
        yield RuleViolation(len(lines) - 1, width - 1, "shape"), message


def _find_repeated_rhymes(lines: Sequence[str], rhyming: Sequence[int]) -> Iterator[tuple[RuleViolation, str]]:
    first_uses: dict[str, int] = {}
    for index in rhyming:
        if (first := first_uses.setdefault(lines[index][-1], index)) != index:
            message = f"line {first + 1} already ends on it; use another character of its group (重韵)"
            yield RuleViolation(index, len(lines[index]) - 1, "repeated rhyme"), message
