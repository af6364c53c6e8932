"""A glossary: terms with fixed translations. Each occurrence becomes a placeholder, so its translation must arrive."""

import bisect
import csv
import io
import itertools
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import regex
from babel import Locale, localedata

from seq2seq_hf.documents.units import Span, Term, Unit
from seq2seq_hf.documents.wrapping import UNSPACED
from seq2seq_hf.errors import UserError
from seq2seq_hf.text.languages import base_language, language_name
from seq2seq_hf.text.lines import decode_lines

MAX_GLOSSARY_BYTES = 20_000_000
_MAX_SHEET_ROWS, _MAX_SHEET_COLUMNS = 2**20, 100
_WORD_CHARACTER = rf"[[\p{{L}}\p{{M}}\p{{N}}_]--[{UNSPACED}]]"
_TOKEN = regex.compile(rf"{_WORD_CHARACTER}++|\S", regex.V1)
# A word inside an address, a file name or a placeholder is not a term.
_ADDRESS = regex.compile(
    r"(?<![!-~])(?=[!-~]*?(?:://|\w@\w|\w\.[a-z]{2}|\w/[\w.-]++/))[!-~]++"
    r"|\{[^{}\s]*+\}|%\(\w++\)|(?<!\w)(?:[$@#/]|--)\w++"
)
_SENTENCE_START = regex.compile(r"(?:^|[.!?…]\s)[^\p{L}\p{N}\p{Co}]{0,4}$", regex.REVERSE)
_HEADER_CELL = regex.compile(
    r"(?:source|target|original|translat(?:ion|ed)|term|src|tgt|word|phrase)(?:[ _](?:term|text|word|language))?"
)


class _Entry(NamedTuple):
    term: str
    translation: str | None
    """None keeps the term as the text has it."""


class Glossary:
    """Terms and their translations. A translation that is None, empty or the term itself keeps the term.

    A term matches whole words in any case. An acronym, and a kept term with a capital such as `Windows`, match only
    as listed or in capitals. The longest term wins.
    """

    def __init__(self, entries: Mapping[str, str | None] | Iterable[tuple[str, str | None]]) -> None:
        self._entries: dict[tuple[str, ...], list[_Entry]] = {}
        self._lengths: dict[str, set[int]] = {}  # the token counts of the terms that start with each token
        for term, translation in entries.items() if isinstance(entries, Mapping) else entries:
            if not isinstance(term, str) or not isinstance(translation, str | None) or not term.strip():
                raise UserError(f"A glossary maps terms to strings or None, not {term!r} to {translation!r}.")
            term, translation = _normalize_cell(term), _normalize_cell(translation or "")
            entry = _Entry(term, None if translation in ("", term) else translation)
            key = tuple(map(_fold_token, _TOKEN.findall(term)))
            homographs = self._entries.setdefault(key, [])
            if conflict := next((other for other in homographs if other.term == term and other != entry), None):
                raise UserError(
                    f"The glossary translates {term!r} as both {conflict.translation or term!r} and "
                    f"{entry.translation or term!r}. Remove one of the rows."
                )
            homographs.append(entry)
            self._lengths.setdefault(key[0], set()).add(len(key))

    def __len__(self) -> int:
        return sum(len(set(homographs)) for homographs in self._entries.values())

    @classmethod
    def from_file(cls, path: str | Path, source: str, target: str, encoding: str = "utf-8") -> Self:
        """Read a CSV, TSV or Excel file. A header may name the `source` and `target` languages in either order."""
        path = Path(path)
        try:
            with path.open("rb") as stream:
                content = stream.read(MAX_GLOSSARY_BYTES + 1)
        except OSError as error:
            raise UserError(f"Cannot read the glossary {path}: {error.strerror}. Check the name.") from error
        if len(content) > MAX_GLOSSARY_BYTES:
            raise UserError(f"The glossary {path.name} exceeds the limit of {MAX_GLOSSARY_BYTES:,} bytes.")
        if path.suffix.lower() == ".xlsx":
            return cls(_select_columns(_read_workbook(content, path.name), source, target))
        if "\ufffd" not in content.decode(errors="replace") and b"\0" not in content:
            encoding = "utf-8"  # `encoding` may be meant for the document alone
        return cls.from_text("".join(decode_lines(io.BytesIO(content), path.name, encoding)), source, target)

    @classmethod
    def from_text(cls, text: str, source: str, target: str) -> Self:
        """Read rows whose cells are separated by tabs, semicolons or commas."""
        text = regex.sub(r"\Asep=.(?=[\r\n])", "", text.removeprefix("\ufeff"))  # Excel's delimiter hint
        lines = regex.sub(r'"[^"]*"', "", text).splitlines()
        delimiter = max("\t;,", key=lambda candidate: sum(candidate in line for line in lines))
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            return cls(_select_columns(list(reader), source, target))
        except csv.Error as error:
            raise UserError(
                f"Row {reader.line_num} of the glossary has a misplaced quotation mark ({error}). "
                "Enclose the whole cell in quotation marks, and double those inside it."
            ) from None

    def mask_terms(self, unit: Unit) -> None:
        """Replace each term in `unit.text` with a placeholder, and record its translation in `unit.terms`."""
        text = unit.text
        pieces, starts, ends, new_starts = [], [], [0], []
        removed_count = 0
        for start, end, entry in self._find_terms(text):
            translation = entry.translation or text[start:end]
            if entry.translation and text[start].isupper() and _SENTENCE_START.match(text, 0, start):
                translation = translation[0].upper() + translation[1:] if translation.islower() else translation
            placeholder = unit.allocate_placeholder()
            unit.terms[placeholder] = Term(text[start:end], translation)
            pieces += [text[ends[-1] : start], placeholder]
            starts.append(start)
            ends.append(end)
            new_starts.append(start - removed_count)
            removed_count += end - start - 1

        def shift_offset(offset: int, is_end: bool) -> int:
            index = bisect.bisect_left(starts, offset) - 1
            if index < 0:
                return offset
            is_inside_term = offset < ends[index + 1]
            return new_starts[index] + (is_end if is_inside_term else 1 + offset - ends[index + 1])

        def shift_spans(spans: list[Span], min_start: int) -> None:
            for span in spans:  # of the siblings that share a term, the first gets it
                span.start = max(shift_offset(span.start, not span.closing), min_start)
                span.end = min_start = max(shift_offset(span.end, True), span.start)
                shift_spans(span.children, span.start)

        if pieces:
            unit.text, unit.is_modified = "".join(pieces) + text[ends[-1] :], True
            shift_spans(unit.spans, 0)

    def _find_terms(self, text: str) -> Iterator[tuple[int, int, _Entry]]:
        tokens = list(_TOKEN.finditer(text))
        keys = [_fold_token(token[0]) for token in tokens]
        if self._lengths.keys().isdisjoint(keys):
            return
        address_spans = [match.span() for match in _ADDRESS.finditer(text)]
        previous_end = 0
        for index, key in enumerate(keys):
            start = tokens[index].start()
            for length in sorted(self._lengths.get(key, ()), reverse=True) if start >= previous_end else ():
                end = tokens[min(index + length, len(tokens)) - 1].end()
                entry = _select_entry(self._entries.get(tuple(keys[index : index + length]), []), text[start:end])
                if entry and not _is_inside_address(text, start, end, address_spans):
                    yield start, end, entry
                    previous_end = end
                    break


def _select_entry(homographs: list[_Entry], occurrence: str) -> _Entry | None:
    tokens = _TOKEN.findall(occurrence.replace("’", "'"))
    for entry in homographs:
        if _TOKEN.findall(entry.term.replace("’", "'")) == tokens:
            return entry
    for entry in homographs:
        is_case_sensitive = entry.term.isupper() or (entry.translation is None and not entry.term.islower())
        if not is_case_sensitive or occurrence.isupper():
            return entry
    return None


def _is_inside_address(text: str, start: int, end: int, address_spans: list[tuple[int, int]]) -> bool:
    """Return whether `text[start:end]` is only a part of an address. A term such as `Node.js` may be a whole one."""
    index = bisect.bisect_left(address_spans, (end,)) - 1
    if index < 0 or address_spans[index][1] <= start:
        return False
    before, after = text[address_spans[index][0] : start], text[end : address_spans[index][1]]
    return bool(before.lstrip("(['\"") or after.rstrip(".,;:!?)]'\"").removesuffix("'s"))


def _fold_token(token: str) -> str:
    return token.lower() if token.isascii() else unicodedata.normalize("NFKC", token).casefold().replace("’", "'")


def _normalize_cell(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())


def _read_workbook(content: bytes, name: str) -> list[list[str]]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_GLOSSARY_BYTES:
                raise ValueError(f"it unpacks to over {MAX_GLOSSARY_BYTES:,} bytes")
        sheet = load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets[0]
        # One formatted cell can extend a sheet to a million rows of 16,384 columns.
        rows = itertools.islice(sheet.iter_rows(max_col=_MAX_SHEET_COLUMNS, values_only=True), _MAX_SHEET_ROWS)
        return [["" if cell is None else str(cell) for cell in row] if any(row) else [] for row in rows]
    except Exception as error:  # openpyxl passes on the errors of its zip and XML readers
        raise UserError(f"The glossary {name} is not a readable Excel workbook ({error}). Save it as CSV.") from error


def _select_columns(rows: Sequence[Sequence[str]], source: str, target: str) -> Iterator[tuple[str, str]]:
    """Yield `(term, translation)` for each row. Without a header, these are the only two columns allowed."""
    numbered_rows = [
        (number, [cell.strip() for cell in row]) for number, row in enumerate(rows, 1) if "".join(row).strip()
    ]
    indent = min((next(index for index, cell in enumerate(row) if cell) for _, row in numbered_rows), default=0)
    columns, has_header = (indent, indent + 1), False
    for index, (_, row) in enumerate(numbered_rows[:3]):  # a title may precede the header
        if header_columns := _parse_header(row, source, target):
            columns, has_header, numbered_rows = header_columns, True, numbered_rows[index + 1 :]
            break
    for number, row in numbered_rows:
        term, translation = (row[column] if column < len(row) else "" for column in columns)
        if not has_header and any(row[indent + 2 :]):
            raise UserError(
                f"Row {number} of the glossary has more than two columns. Put a cell with a comma in quotation marks, "
                f"or name the columns {source} and {target} in a header row."
            )
        if term:
            yield term, translation
        elif not has_header:
            raise UserError(f"Row {number} of the glossary has the translation {translation!r} but no term.")


def _parse_header(row: list[str], source: str, target: str) -> tuple[int, int] | None:
    """Return the indices of the source and target columns, if `row` is a header."""
    cells = [cell.casefold() for cell in row]
    source_index, target_index = (_find_language_column(cells, language) for language in (source, target))
    if source_index is not None and target_index is not None:
        return source_index, target_index
    if (source_index, target_index) != (None, None) and sum(map(_is_language, cells)) > 1:
        raise UserError(
            f"The glossary's columns are {', '.join(filter(None, row))}, but {source} and {target} are needed."
        )
    indices = [index for index, cell in enumerate(cells) if _HEADER_CELL.fullmatch(cell)]
    if len(indices) < 2:
        return None
    is_reversed = cells[indices[0]].startswith(("target", "translat", "tgt"))
    return (indices[1], indices[0]) if is_reversed else (indices[0], indices[1])


def _is_language(cell: str) -> bool:
    names = Locale("en").languages
    return (len(cell) == 2 and cell in names) or cell.title() in names.values()


def _find_language_column(cells: list[str], language: str) -> int | None:
    code = base_language(language)
    names = {language.casefold(), language_name(code).casefold()}
    if localedata.exists(code):
        names.add(str(Locale(code).language_name).casefold())
    matches = (
        index
        for index, cell in enumerate(cells)
        if cell in names or regex.fullmatch(rf"{regex.escape(code)}(?:[-_]\w{{2,4}})*", cell)
    )
    return next(matches, None)
