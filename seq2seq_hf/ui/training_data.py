"""The Train tab's data: uploads, their columns, and a preview of what training would read."""

import difflib
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from seq2seq_hf.data import load_corpora
from seq2seq_hf.data.report import Pair
from seq2seq_hf.data.sources import EXAMPLE, find_sources
from seq2seq_hf.data.table import SAMPLE_ROWS, Row
from seq2seq_hf.errors import UserError
from seq2seq_hf.text.languages import language_name
from seq2seq_hf.training.recipe import load_recipe
from seq2seq_hf.ui.markup import format_message, format_note, format_table, remove_flags

AUTOMATIC = 0
_MAX_PREVIEW_PAIRS, _PREVIEW_ROW_COUNT, _MAX_LABEL_LENGTH = 20_000, 4, 30
_SIDES = ("Source", "Target")
_EXAMPLE_COLUMNS = {("en", "fr"): (1, 2), ("fr", "en"): (2, 1)}


class Preview(NamedTuple):
    html: str
    column_labels: list[str]
    columns: tuple[int, int]
    """The source and target columns that were read, numbered from 1."""


@dataclass(frozen=True)
class DataForm:
    """The values of the tab's data controls. Without `files`, the data is the example corpus."""

    files: Sequence[str] | None
    source: str | None
    target: str | None
    source_column: int = AUTOMATIC
    target_column: int = AUTOMATIC
    encoding: str = "utf-8"

    @property
    def languages(self) -> tuple[str, str]:
        return (self.source or "").strip(), (self.target or "").strip()

    def build_settings(self, scratch_directory: Path, **corpus_settings: Any) -> dict[str, Any]:
        """Return the data settings of a recipe, with the uploads placed in `scratch_directory`."""
        if not all(self.languages):
            raise UserError("Give a code for each language, such as en and de.")
        columns: Any = self.source_column, self.target_column
        if any(columns) and (not all(columns) or columns[0] == columns[1]):
            raise UserError("Choose two different columns, or set both to Auto.")
        if self.files:
            if len({Path(file).name for file in self.files}) < len(self.files):
                raise UserError("Two uploads have the same name. Rename one of them.")
            paths = [_link_upload(Path(file), scratch_directory) for file in self.files]
            corpus_settings |= {"encoding": self.encoding, "columns": columns if any(columns) else None}
        elif self.languages in _EXAMPLE_COLUMNS:
            paths = [EXAMPLE]
            corpus_settings |= {"columns": columns if any(columns) else _EXAMPLE_COLUMNS[self.languages]}
        else:
            raise UserError("Upload pairs in these languages. The example corpus has only en and fr.")
        data = [{"path": path, **corpus_settings} for path in paths]
        return {"data": data, "source": self.languages[0], "target": self.languages[1]}

    def build_preview(self) -> Preview:
        labels: list[str] = []
        rows: list[Row] = []
        header = [f"{side}: {language_name(code)}" for side, code in zip(_SIDES, self.languages, strict=True)]
        columns = (self.source_column or 1, self.target_column or 2)
        with tempfile.TemporaryDirectory() as directory:

            def shorten_message(message: object) -> str:
                return str(message).replace(f"{directory}{os.sep}", "").replace("max_pairs", "the preview's limit")

            try:
                labels, rows = self._read_first_rows(Path(directory))
                settings = self.build_settings(Path(directory), max_pairs=_MAX_PREVIEW_PAIRS)
                recipe = load_recipe(None, settings | {"out": directory})
                loaded = load_corpora(recipe.data, recipe.languages)
            except UserError as error:
                cells = [[row[number - 1] for number in columns] for _, row in rows if len(row) >= max(columns)]
                table = format_table(header, cells[:_PREVIEW_ROW_COUNT]) if cells else ""
                return Preview(format_message(shorten_message(error)) + table, labels, columns)
        pairs = next(pairs for pairs in loaded.packed_pairs if len(pairs))
        first_pairs = list(pairs.take(range(min(len(pairs), _PREVIEW_ROW_COUNT))))
        note = "" if self.files else format_note("This is the example corpus, of model-written sentences.")
        report = f'<p class="report">{escape(remove_flags(shorten_message(loaded.report)))}</p>'
        table = format_table(header, (pair[:2] for pair in first_pairs))
        return Preview(table + report + note, labels, _find_columns(first_pairs[0], rows) or columns)

    def _read_first_rows(self, scratch_directory: Path) -> tuple[list[str], list[Row]]:
        """Return a label for each column of the first corpus, and its first rows."""
        form = DataForm(self.files, self.source, self.target, encoding=self.encoding)
        (source, *_) = find_sources(form.build_settings(scratch_directory)["data"], self.languages)
        tables = next(source.sheets(self.encoding, self.languages))
        rows = list(islice(tables[0].rows, SAMPLE_ROWS)) if tables else []
        cells = (tables and tables[0].header) or max((cells for _, cells in rows[:5]), key=len, default=[])
        return [f"{number}: {cell[:_MAX_LABEL_LENGTH]}" for number, cell in enumerate(cells, 1)], rows


def _link_upload(upload_path: Path, directory: Path) -> str:
    """Gradio gives each upload a directory of its own, but aligned files are recognized by sharing one."""
    if not upload_path.is_file():
        raise UserError(f"{upload_path.name} is no longer on the server. Remove it and upload it again.")
    path = directory / upload_path.name
    if not path.exists():
        try:
            path.hardlink_to(upload_path)
        except OSError:
            shutil.copyfile(upload_path, path)
    return str(path)


def _find_columns(pair: Pair, rows: list[Row]) -> tuple[int, int] | None:
    """Return the columns that `pair` came from. Cleaning may have changed its text slightly."""
    cells = dict(rows).get(pair.line, [])
    matches = [difflib.get_close_matches(text, cells, n=1, cutoff=0) for text in pair[:2]]
    return (cells.index(matches[0][0]) + 1, cells.index(matches[1][0]) + 1) if cells else None
