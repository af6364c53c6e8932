"""Small pieces of HTML, in which a visitor's text stays text."""

import base64
import re
from collections.abc import Iterable, Sequence
from html import escape

_FLAG = re.compile(r"(?<![^\s(`])--[a-z][a-z-]*")
_SENTENCE_BOUNDARY = re.compile(r"(?<=[.?])\s+(?=[A-Z])|\n")
_REMEDIES = {
    "--encoding": "Choose its encoding in the Encoding list.",
    "--columns": "Choose two columns.",
    "--source": "Swap the columns, or check the two languages.",
    "--public": "Tick “Make it public”, or choose another repository.",
    "--overwrite": "Choose another repository.",
}


def remove_flags(message: str) -> str:
    """Return a library's `message` with each sentence that names a command-line flag replaced by the page's remedy."""
    for sentence in _SENTENCE_BOUNDARY.split(message):
        if flags := _FLAG.findall(sentence):
            remedy = next((_REMEDIES[flag] for flag in flags if flag in _REMEDIES), "")
            is_cause = message.startswith(sentence)
            message = message.replace(sentence, _FLAG.sub(lambda flag: flag[0][2:], sentence) if is_cause else remedy)
    return message.strip().encode(errors="replace").decode()


def format_message(message: str) -> str:
    return f'<p class="message" role="alert">{escape(remove_flags(message))}</p>'


def format_note(note: str) -> str:
    return f'<p class="note">{escape(note)}</p>'


def format_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    head = "".join(f'<th scope="col">{escape(str(cell))}</th>' for cell in header)
    body = "".join(
        "<tr>" + "".join(f'<td dir="auto">{escape(str(cell))}</td>' for cell in row) + "</tr>" for row in rows
    )
    return f'<table class="data"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'


def encode_data_url(content: bytes, media_type: str) -> str:
    """Return a URL that holds `content`, so that no file exists for someone else to fetch."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
