"""Translation memories in TMX, which hold each segment in any number of languages."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from seq2seq_hf.data.files import File, check_lines, open_bytes
from seq2seq_hf.data.languages import find_sides
from seq2seq_hf.data.settings import Languages
from seq2seq_hf.data.table import Row, Table
from seq2seq_hf.errors import UserError

_LANGUAGE_ATTRIBUTE = "{http://www.w3.org/XML/1998/namespace}lang"
# These hold the original document's formatting codes, not text. An isolated code may be a line break or a tab.
_PAIRED_CODES, _ISOLATED_CODES = {"bpt", "ept", "it"}, {"ph", "ut"}


def read_tmx(file: File, languages: Languages) -> Table:
    return Table(str(file), _read_rows(file, languages), header=["source", "target"], has_fixed_sides=True)


def _read_rows(file: File, languages: Languages) -> Iterator[Row]:
    """A unit that lacks a language has an empty cell for it."""
    codes: set[str] = set()

    @cache
    def find_variants(unit_codes: tuple[str, ...]) -> tuple[list[int], list[int]]:
        codes.update(unit_codes)
        sources, targets = find_sides(unit_codes, languages)
        return sources, [index for index in targets if index not in sources[:1]]

    has_pair = False
    for unit in _parse_units(file):
        variants = unit.findall("{*}tuv")
        sides = find_variants(tuple(item.get(_LANGUAGE_ATTRIBUTE) or item.get("lang", "") for item in variants))
        has_pair = has_pair or all(sides)
        yield unit.sourceline, [_extract_text(variants[side[0]].find("{*}seg"), file) if side else "" for side in sides]
    if not has_pair:
        raise UserError(
            f"{file} has no unit in both {languages[0]} and {languages[1]}. "
            f"Its languages are: {', '.join(sorted(codes)[:20]) or 'none'}. Check the source and target languages."
        )


def _parse_units(file: File) -> Iterator[Any]:
    from lxml import etree

    with open_bytes(file) as stream:
        events = etree.iterparse(stream, tag="{*}tu", resolve_entities=False, remove_comments=True, remove_pis=True)
        try:
            for unit_count, (_, unit) in enumerate(events, 1):
                check_lines(file, unit_count)
                yield unit
                unit.clear()
                while unit.getprevious() is not None:  # so that memory stays constant
                    del unit.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise UserError(f"{file}, line {error.lineno}: not TMX ({error.msg}). Export it again.") from error


def _extract_text(element: Any, file: File) -> str:
    if element is None:
        return ""
    text = element.text or ""
    for child in element:
        if not isinstance(child.tag, str):
            raise UserError(f"{file}, line {child.sourceline}: the entity {child.text} is not resolved. Write it out.")
        name, tail = child.tag.rpartition("}")[2], child.tail or ""
        if name in _ISOLATED_CODES:
            text += " " if text[-1:].strip() and text[-1] not in "([" and tail[:1].isalnum() else ""
        elif name not in _PAIRED_CODES:
            text += _extract_text(child, file)
        text += tail
    return text
