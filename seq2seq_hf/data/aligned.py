"""Corpora with one file for each language: plain lines, IWSLT's `train.tags.*` and its XML."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise, zip_longest
from pathlib import PurePath
from typing import Any, NamedTuple

from seq2seq_hf.data.files import File, check_file_size, get_suffix, get_uncompressed_name, open_bytes, read_lines
from seq2seq_hf.data.languages import find_sides, is_language
from seq2seq_hf.data.settings import Languages
from seq2seq_hf.data.table import Row, Table
from seq2seq_hf.errors import UserError

XML_SUFFIXES = {".xml", ".sgm"}

# The last word of a name, as in train.fr, train.zh-TW, train_fr.txt and dev2010.en-fr.fr.xml.
_LAST_WORD = re.compile(r"((?<=\.)[a-z]{2}[-_](?:[A-Z]{2}|Han[st]|cn|tw|br)|[^._-]+)(?=(?i:\.txt|\.xml|\.sgm)?$)")
_WORD = re.compile(r"[^._ /-]+")
_TALK_TAG = re.compile(r"\s*</?(doc|url|keywords|speaker|talkid|title|description|reviewer|translator|transcript)\b")
# IWSLT's files are not quite XML: some leave & bare. (In UTF-16, a NUL follows every &.)
_BARE_AMPERSAND = re.compile(rb"&(?![#\w]+;|\0)")


class _Segment(NamedTuple):
    line: int
    text: str
    id: str | None = None


def find_language_label(file: File) -> tuple[str, str]:
    """The word that may name a file's language, and what a partner's name would share with it."""
    name = get_uncompressed_name(file)
    word = _LAST_WORD.search(name)
    if get_suffix(file) in XML_SUFFIXES and not (word and is_language(word[0])):
        return next(iter(_parse_xml(file).xpath("//srcset/@srclang | //refset/@trglang")), ""), ".xml"
    return (word[0], f"{name[: word.start()]}*{name[word.end() :]}") if word else ("", name)


def find_parallel_files(
    files: Sequence[File], directories: Sequence[PurePath], languages: Languages
) -> list[tuple[int, int]]:
    """Return the indices, source first, of the files whose paths differ only in the language that they name."""
    families: dict[tuple[bool, PurePath, str], list[tuple[int, str]]] = {}
    for index, (file, directory) in enumerate(zip(files, directories, strict=True)):
        label, template = find_language_label(file)
        families.setdefault((False, directory, template.lower()), []).append((index, label))
        if get_suffix(file) in ("", ".txt"):  # any other word, as in en_train.txt and en/train.txt
            path = f"{directory.name}/{get_uncompressed_name(file)}"
            for word in _WORD.finditer(path):
                template = f"{path[: word.start()]}*{path[word.end() :]}"
                families.setdefault((True, directory.parent, template), []).append((index, word[0]))
    matches: list[tuple[int, int]] = []
    for _, family in sorted(families.items()):  # the last word takes precedence
        for source, target in zip(*find_sides([label for _, label in family], languages), strict=False):
            if source != target and {family[source][0], family[target][0]}.isdisjoint(chain(*matches)):
                matches.append((family[source][0], family[target][0]))
    return matches


def read_aligned(source: File, target: File, encoding: str) -> Table:
    return Table(str(source), _read_rows(source, target, encoding), header=["source", "target"], has_fixed_sides=True)


def _read_rows(source: File, target: File, encoding: str) -> Iterator[Row]:
    sides = (
        _read_xml_segments(file) if get_suffix(file) in XML_SUFFIXES else _read_segments(file, encoding)
        for file in (source, target)
    )
    common_count = surplus_count = 0
    surplus: tuple[File, int] | None = None
    for first, second in zip_longest(*sides):
        if first is None or second is None:
            surplus_count += 1
            if not surplus and (first or second).text.strip():
                surplus = (source if first else target), (first or second).line
        elif first.id != second.id:
            raise UserError(
                f"{source}, line {first.line}, has segment {first.id} where {target}, line {second.line}, has "
                f"{second.id}. Give both files the same segments in the same order."
            )
        else:
            common_count += 1
            if first.text.strip() or second.text.strip():
                yield first.line, [first.text, second.text]
    if surplus:
        source_count, target_count = (common_count + surplus_count * (file is surplus[0]) for file in (source, target))
        raise UserError(
            f"{source} has {source_count:,} lines and {target} has {target_count:,}: line {surplus[1]} of "
            f"{surplus[0]} has no partner. Aligned files need one sentence a line; look for a lost or split line."
        )


def _read_segments(file: File, encoding: str) -> Iterator[_Segment]:
    lines = read_lines(file, encoding)
    if any(line.endswith("\n") for line, _ in pairwise(read_lines(file, encoding))):
        lines = _join_at_carriage_returns(lines)
    is_tagged = _TALK_TAG.match(next(filter(str.strip, read_lines(file, encoding)), ""))
    return (_Segment(number, line) for number, line in enumerate(lines, 1) if not (is_tagged and _TALK_TAG.match(line)))


def _join_at_carriage_returns(lines: Iterator[str]) -> Iterator[str]:
    """In a file whose lines end in LF, a stray CR inside a sentence must not shift the rest."""
    parts = []
    for line in lines:
        parts.append(line)
        if not line.endswith("\r"):
            yield "".join(parts)
            parts.clear()
    if parts:
        yield "".join(parts)


def _read_xml_segments(file: File) -> list[_Segment]:
    return [
        _Segment(seg.sourceline, "".join(seg.itertext()), f"{seg.getparent().get('docid', '')}/{seg.get('id', '')}")
        for seg in _parse_xml(file).iter("{*}seg")
    ]


def _parse_xml(file: File) -> Any:
    from lxml import etree

    check_file_size(file)
    with open_bytes(file) as stream:
        markup = _BARE_AMPERSAND.sub(b"&amp;", stream.read()).lstrip()
    try:
        root = etree.fromstring(markup, etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise UserError(f"{file}, line {error.lineno}: not XML ({error.msg}). Fix it there.") from error
    for entity in root.iter(etree.Entity):
        raise UserError(f"{file}, line {entity.sourceline}: the entity {entity.text} is never resolved. Write it out.")
    return root
