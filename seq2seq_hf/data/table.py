"""What every format's reader yields: numbered rows of text."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from seq2seq_hf.data.files import check_lines
from seq2seq_hf.errors import UserError
from seq2seq_hf.text.lines import NOT_TEXT

type Row = tuple[int, list[str]]

SAMPLE_ROWS = 200


@dataclass
class Table:
    name: str
    rows: Iterator[Row]
    header: list[str] | None = None
    """The columns' names, in a format that keeps them apart from the rows."""
    ragged: bool = False
    """Whether some rows may have a further cell, as Anki's have for an attribution or tags."""
    has_fixed_sides: bool = False
    """Whether the reader has already picked the source and the target, as the first two cells."""


class FormattedValue(str):
    """A spreadsheet's date, percentage or other value whose displayed text depends on the reader's locale."""


def tabulate(name: str, records: Iterable[tuple[int, Any]]) -> Table:
    """A table from numbered records: mappings, perhaps with a nested `translation`, or lists of cells."""
    flat = ((number, _flatten(record)) for number, record in records)
    sample = list(islice(flat, SAMPLE_ROWS))
    header = list(dict.fromkeys(key for _, record in sample if isinstance(record, dict) for key in record))

    def rows() -> Iterator[Row]:
        for number, record in chain(sample, flat):
            check_lines(name, number)
            values = [record.get(key) for key in header] if isinstance(record, dict) else record
            cells = [_as_text(value) for value in values]
            if any(map(NOT_TEXT.search, cells)):
                raise UserError(f"{name}, line {number}: a NUL or half of a surrogate pair is not text. Remove it.")
            if any(map(str.strip, cells)):
                yield number, cells

    return Table(name, rows(), header or None)


def transpose_columns(columns: Mapping[Any, Any]) -> list[Any]:
    """The records of a mapping of whole columns, as pandas writes them. Any other mapping is one record."""
    cells = [
        list(column.values()) if isinstance(column, Mapping) and all(str(key).isdecimal() for key in column) else column
        for column in columns.values()
    ]
    if not all(isinstance(column, list) for column in cells) or len(set(map(len, cells))) != 1:
        return [columns]
    return [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]


def _flatten(record: Any) -> dict[str, Any] | list[Any]:
    """A list is named `key[]`, so that it is never taken for one sentence."""
    if not isinstance(record, Mapping):
        return list(record) if isinstance(record, list | tuple) else [record]
    flat = {}
    for key, value in record.items():
        name = str(key).strip().lower()
        if isinstance(value, Mapping):
            prefix = "" if name == "translation" else f"{name}."
            flat.update({prefix + str(inner).strip().lower(): text for inner, text in value.items()})
        else:
            flat[f"{name}[]" if isinstance(value, list) else name] = value
    return flat


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):  # a poem's lines
        return " ".join(map(_as_text, value))
    if isinstance(value, bytes):  # older Parquet writers do not mark text as text
        return value.decode(errors="replace").replace("\0", "")
    is_missing = value is None or value != value  # pandas writes NaN for an empty cell
    return "" if is_missing else str(value)
