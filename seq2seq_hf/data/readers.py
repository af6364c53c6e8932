"""One reader for each format. A reader only yields rows; `columns` decides what they mean."""

import json
import re
import zipfile
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from seq2seq_hf.data.anki import read_anki_notes
from seq2seq_hf.data.delimited import read_delimited
from seq2seq_hf.data.files import MAX_BYTES, File, check_lines, check_size, get_suffix, open_bytes, read_lines
from seq2seq_hf.data.poem_text import read_poem_text
from seq2seq_hf.data.settings import Languages
from seq2seq_hf.data.table import FormattedValue, Table, tabulate, transpose_columns
from seq2seq_hf.data.tmx import read_tmx
from seq2seq_hf.errors import UserError

_PICKLES = {".pkl", ".pickle", ".pt", ".pth", ".npy", ".npz", ".joblib"}
_WORKBOOKS = {".xlsx", ".xlsm"}
_DOCUMENTS = {".xls", ".xlsb", ".ods", ".numbers", ".doc", ".docx", ".odt", ".rtf", ".pdf", ".arrow", ".apkg"}
_ARCHIVES = {".tar", ".tgz", ".7z", ".rar"}
_JSON_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)  # numbers stay as they were written
_NOT_SPACE = re.compile(r"\S")


def read_sheets(file: File, encoding: str, languages: Languages | None) -> list[Table]:
    """A workbook's visible sheets, or any other file's one table."""
    suffix = get_suffix(file)
    if suffix in _PICKLES:
        raise UserError(f"{file} is a pickle, and loading one can run code. Save the data as TSV, CSV or Parquet.")
    if suffix in _DOCUMENTS | _ARCHIVES:
        raise UserError(f"{file}: {suffix} files are not read. Unpack it, or save it as TSV, CSV or xlsx.")
    if suffix in _WORKBOOKS:
        return _read_xlsx(file)
    if suffix == ".tmx" and languages:
        return [read_tmx(file, languages)]
    return [_READERS.get(suffix, _read_pair_text if languages else read_poem_text)(file, encoding)]


def _read_pair_text(file: File, encoding: str) -> Table:
    return read_anki_notes(file, encoding) or read_delimited(file, encoding)


def _read_json(file: File, encoding: str) -> Table:
    """JSON Lines, a list of records or a mapping of columns, whichever the file holds: all are saved as `.json`."""
    first_lines = list(islice(filter(str.strip, read_lines(file, encoding, MAX_BYTES)), 2))
    if len(first_lines) == 2 and all(re.fullmatch(r"\s*(\{.*\}|\[.*\])\s*", line) for line in first_lines):
        lines = enumerate(read_lines(file, encoding, MAX_BYTES), 1)
        return tabulate(str(file), (record for number, line in lines for record in _parse_json(file, line, number)))
    text = "".join(read_lines(file, encoding, MAX_BYTES)).replace("\r\n", "\n").replace("\r", "\n")
    return tabulate(str(file), _parse_json(file, text))


def _parse_json(file: File, text: str, first_line: int | None = None) -> Iterator[tuple[int, Any]]:
    """Yield the numbered records of `text`: a whole file, or the line of one whose number is `first_line`."""
    line, previous, end = first_line or 1, 0, 0
    while match := _NOT_SPACE.search(text, end):
        is_first = not end
        line, previous = line + text.count("\n", previous, match.start()), match.start()
        try:
            value, end = _JSON_DECODER.raw_decode(text, match.start())
        except json.JSONDecodeError as error:
            raise UserError(
                f"{file}, line {first_line or error.lineno}: not JSON ({error.msg}). Fix or remove it."
            ) from error
        except RecursionError as error:
            raise UserError(f"{file}, line {line}: the JSON is nested too deeply. Use flat records.") from error
        is_whole_file = is_first and not first_line and not _NOT_SPACE.search(text, end)
        value = transpose_columns(value) if is_whole_file and isinstance(value, dict) else value
        if isinstance(value, list) and (is_whole_file or not all(isinstance(item, str) for item in value)):
            yield from enumerate(value, 1)
        else:
            yield line, value


def _read_parquet(file: File, encoding: str) -> Table:
    import pyarrow
    import pyarrow.parquet

    def records() -> Iterator[dict[str, Any]]:
        with open_bytes(file) as stream:
            try:
                parquet = pyarrow.parquet.ParquetFile(stream)
                groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
                check_size(file, sum(group.total_byte_size for group in groups))
                check_lines(file, parquet.metadata.num_rows)
                size = 0
                for batch in parquet.iter_batches(batch_size=1000):
                    check_size(file, size := size + batch.nbytes)  # a repeated value is stored only once
                    yield from batch.to_pylist()
            except pyarrow.ArrowException as error:
                raise UserError(f"{file} is not a whole Parquet file ({error}). Download or save it again.") from error

    return tabulate(str(file), enumerate(records(), 1))


def _read_xlsx(file: File) -> list[Table]:
    import openpyxl

    with open_bytes(file) as stream:
        check_size(file, sum(member.file_size for member in zipfile.ZipFile(stream).infolist()))
        try:
            sheets = []
            for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs record them wrongly
                if sheet.sheet_state == "visible":
                    records = ([_format_cell(cell) for cell in row] for row in sheet.rows)
                    sheets.append((sheet.title, list(tabulate(str(file), enumerate(records, 1)).rows)))
        except (KeyError, ValueError, SyntaxError) as error:
            raise UserError(f"{file} is not a sound xlsx workbook ({error}). Save it again.") from error
    return [Table(f"{file}, sheet {title}" if len(sheets) > 1 else str(file), iter(rows)) for title, rows in sheets]


def _format_cell(cell: Any) -> str:
    """Return what a spreadsheet shows in `cell`, or a `FormattedValue` where that depends on its locale."""
    from openpyxl.utils.escape import unescape

    if cell.value is None or isinstance(cell.value, str):
        return unescape(cell.value or "")
    if cell.data_type == "n" and cell.number_format in ("General", "@"):
        return f"{cell.value:.15g}"
    return FormattedValue(str(cell.value).replace(" ", "T"))  # without a space, a column of dates passes for ids


_READERS: dict[str, Callable[[File, str], Table]] = {
    ".csv": _read_pair_text,
    ".tsv": read_delimited,
    ".json": _read_json,
    ".jsonl": _read_json,
    ".ndjson": _read_json,
    ".parquet": _read_parquet,
}
TABLE_SUFFIXES = {*_READERS, *_WORKBOOKS, ".tmx"}
