"""Parse and expand templates that have one cell per language. README.md gives the syntax."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from random import Random
from typing import NamedTuple

from number_formats import format_number

LANGUAGES = ("en", "fr", "de", "zh")
SLOT = re.compile(r"\{(?P<name>\d+\.\.\d+|[a-z_]+)(?P<operation>[-+*]\d+)?(?::(?P<style>[a-z_]+))?\}")
_ALTERNATIVES = re.compile(r"<([^<>]*;[^<>]*)>")
_FORMS = re.compile(r"\(([^()]*~[^()]*)\)")
_FORM_INDICES = {"feminine": 1, "accusative": 1, "attributive": 1, "previous": 1, "dative": 2, "next": 2, "strong": 3}
# No elision before "onze", a consonantal Y or an aspirated H.
_ELISION = re.compile(
    r"\b(d|qu|lorsqu|puisqu)e (?=(?!onz)[aeiouàâéèêîô]|heure|habitant|hectare|h[eé]l[eè]n|helsinki|henri|hugo|yves)",
    re.IGNORECASE,
)

type Row = tuple[str, ...]
type Grammar = Mapping[str, list[Template]]


class Template(NamedTuple):
    cells: Row
    weight: int = 1


def read_templates(path: Path) -> Iterator[tuple[str, Template]]:
    """Yield each template of the file at `path` with the name of its section."""
    section = ""
    for line_number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        if header := re.fullmatch(r"\[(\w+)\]", line):
            section = header[1]
        elif line.strip() and not line.startswith("#"):
            weight = re.match(r"(\d+)\* ", line)
            cells = tuple(cell.strip() for cell in line[weight.end() if weight else 0 :].split("|"))
            if section and len(cells) <= 2:
                cells = (cells[0], cells[0], cells[0], cells[-1])
            slot_sets = {frozenset(slot["name"] for slot in SLOT.finditer(cell)) for cell in cells}
            if len(cells) != len(LANGUAGES) or not all(cells) or len(slot_sets) > 1:
                raise ValueError(f"{path}:{line_number}: expected 4 non-empty cells with the same slots: {line}")
            yield section, Template(cells, int(weight[1]) if weight else 1)


def get_slot_names(cells: Row) -> list[str]:
    """Return the distinct slot names of a template, in order of appearance."""
    return list(dict.fromkeys(slot["name"] for slot in SLOT.finditer(cells[0])))


def select_form(text: str, index: int) -> str:
    """Replace each `(a~b~c)` in `text` by its form at `index`, or by its last form if it has fewer."""
    return _FORMS.sub(lambda forms: forms[1].split("~")[: index + 1][-1], text)


def fill_slots(cell: str, language: str, values: Mapping[str, int | Row]) -> str:
    """Replace each slot of `cell` by its entry in `values`, in the style that the slot names."""

    def format_slot(slot: re.Match[str]) -> str:
        value, style = values[slot["name"]], slot["style"] or ""
        if isinstance(value, int):
            operation = slot["operation"] or "+0"
            number = value * int(operation[1:]) if operation[0] == "*" else value + int(operation)
            return format_number(number, style, language)
        text = value[LANGUAGES.index(language)]
        return select_form(text, _FORM_INDICES[style]) if style else text

    text = SLOT.sub(format_slot, cell)
    return _ELISION.sub(r"\1'", text) if language == "fr" and values else text


def expand_template(cells: Row, grammar: Grammar, random: Random) -> Row:
    """Sample one value per slot, shared by all languages, and each cell's alternatives independently."""

    def sample_alternative(match: re.Match[str]) -> str:
        alternatives = match[1].split(";")
        return alternatives[0] if random.random() < 0.5 else random.choice(alternatives)

    values = {name: sample_value(name, grammar, random) for name in get_slot_names(cells)}
    return tuple(
        fill_slots(_ALTERNATIVES.sub(sample_alternative, cell), language, values)
        for language, cell in zip(LANGUAGES, cells, strict=True)
    )


def sample_value(name: str, grammar: Grammar, random: Random) -> int | Row:
    """Sample an integer if `name` is an inclusive range such as `1..12`, else a row of the section `name`."""
    if ".." in name:
        return random.randint(*map(int, name.split("..")))
    [template] = random.choices(grammar[name], [template.weight for template in grammar[name]])
    return expand_template(template.cells, grammar, random)


def sample_row(name: str, grammar: Grammar, random: Random) -> Row:
    """Sample the section `name` as final text: default forms, no doubled period, a capital first in a sentence."""
    cells = [select_form(cell, 0) for cell in expand_template((f"{{{name}}}",) * len(LANGUAGES), grammar, random)]
    if cells[-1].endswith(tuple("。？！")):
        cells = [cell[0].upper() + cell[1:].replace("..", ".") for cell in cells]
    return tuple(cells)
