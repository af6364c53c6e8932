"""Notes as the Anki program exports them: `#key:value` lines that describe the file, then its rows."""

import html
import re
from itertools import chain, islice, takewhile

from seq2seq_hf.data.delimited import parse_quoted_rows
from seq2seq_hf.data.files import File, read_lines
from seq2seq_hf.data.table import Table

_SETTING = re.compile(r"#(separator|html|tags|columns|notetype|deck|\w+ column):([^\r\n]*)")
_SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|", "colon": ":"}
_SOUND = re.compile(r"\[sound:[^\[\]]*\]")
_LINE_BREAK = re.compile(r"</?(?:br|div|p|li)\b[^<>]*>")
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")


def read_anki_notes(file: File, encoding: str) -> Table | None:
    """The notes' fields as plain text, or None for any other kind of file."""
    opening = [
        (match[1], match[2]) for match in takewhile(bool, map(_SETTING.match, read_lines(file, encoding))) if match
    ]
    settings = dict(opening)
    if "separator" not in settings:
        return None
    delimiter = _SEPARATORS.get(settings["separator"].strip().lower(), settings["separator"][:1] or "\t")
    # These hold a note's id, type, deck or tags.
    skipped = {value.strip() for name, value in opening if name.endswith(" column")}
    has_html = settings.get("html", "").strip() == "true"

    def fields(cells: list[str]) -> list[str]:
        texts = (_SOUND.sub("", cell) for number, cell in enumerate(cells, 1) if str(number) not in skipped)
        return [html.unescape(_TAG.sub("", _LINE_BREAK.sub(" ", text))) if has_html else text for text in texts]

    lines = chain(["\n"] * len(opening), islice(read_lines(file, encoding), len(opening), None))  # keeps the numbering
    rows = ((number, fields(cells)) for number, cells in parse_quoted_rows(file, lines, delimiter) if cells)
    return Table(str(file), rows, ragged=True)
