"""Text whose cells are parted by tabs, commas or semicolons."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from seq2seq_hf.data.files import File, get_suffix, read_lines
from seq2seq_hf.data.table import SAMPLE_ROWS, Row, Table
from seq2seq_hf.errors import UserError

_DELIMITERS = "\t;,|"
_QUOTED_CELL = re.compile(r'(?<![^\t\r\n])"(?:[^"]|"")*+"(?![^\t\r\n])')
_QUOTING_SAMPLE_LINES = 2000


def read_delimited(file: File, encoding: str) -> Table:
    # The first lines show the delimiter; the first quotes, however far down, show what quotes mean.
    informative_lines = (
        line for index, line in enumerate(read_lines(file, encoding)) if index < SAMPLE_ROWS or '"' in line
    )
    sample = list(islice(informative_lines, _QUOTING_SAMPLE_LINES))
    delimiter = _find_delimiter(sample[:SAMPLE_ROWS], is_csv=get_suffix(file) == ".csv")
    lines = read_lines(file, encoding)
    rows: Iterator[Row]
    if delimiter == "\t" and not _is_quoted(sample):
        rows = ((number, line.rstrip("\r\n").split("\t")) for number, line in enumerate(lines, 1))
    else:
        rows = parse_quoted_rows(file, lines, delimiter)
    return Table(str(file), (row for row in rows if any(map(str.strip, row[1]))), ragged=delimiter == "\t")


def _find_delimiter(lines: list[str], is_csv: bool) -> str:
    """The delimiter that gives the most rows one width. Sentences hold commas, so a tab or semicolon wins a tie."""
    lines = [line for line in lines if line.strip()]
    fractions = {delimiter: _measure_regularity(lines, delimiter) for delimiter in _DELIMITERS}
    # Tab-separated text may leave a quote open, which a CSV reader would follow over many rows.
    fractions["\t"] = max(fractions["\t"], sum("\t" in line.strip() for line in lines) / max(len(lines), 1))
    best = max(fractions, key=fractions.__getitem__)
    # Under another name, the file may be plain prose, which must not be cut at its commas.
    return best if is_csv or (fractions["\t"] < 0.5 and fractions[best] >= 0.8 and len(lines) > 2) else "\t"


def _measure_regularity(lines: list[str], delimiter: str) -> float:
    widths: Counter[int] = Counter()
    with suppress(csv.Error):  # reading the rows reports it, with its line
        widths.update(map(len, _create_csv_reader(lines, delimiter, strict=False)))
    return max((count / widths.total() for width, count in widths.items() if width > 1), default=0)


def _is_quoted(lines: list[str]) -> bool:
    """Whether the quotes in tab-separated text are a spreadsheet's. In Anki's they are part of the sentences."""
    text = "".join(lines)
    cells = _QUOTED_CELL.findall(text)
    bare = _QUOTED_CELL.sub("", text)
    if not cells or '"' in bare:
        return False
    widths = {line.count("\t") for line in bare.splitlines() if "\t" in line}
    return (
        any('""' in cell[1:-1] for cell in cells)
        or not re.search(r"[^\s\d]", bare)  # every cell is quoted
        or ("," not in bare and all("," in cell for cell in cells))  # Excel quotes for a comma
        or (len(widths) == 1 and any(re.search(r"[\t\r\n]", cell) for cell in cells))
    )


def parse_quoted_rows(file: File, lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    reader = _create_csv_reader(lines, delimiter, strict=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{file}, line {start}: a quoted cell does not end where it should ({error}). "
            'Put the whole cell in quotes and double those inside it: """Stop,"" I said."'
        ) from error


def _create_csv_reader(lines: Iterable[str], delimiter: str, strict: bool) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
