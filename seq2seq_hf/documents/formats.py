"""The supported formats, and which one a file name stands for."""

from pathlib import PurePath

from seq2seq_hf.documents import plain
from seq2seq_hf.documents.assembly import assemble_parts
from seq2seq_hf.documents.units import Document, serialize_parts
from seq2seq_hf.errors import UserError

FORMATS = ("text", "lines", "markdown", "html", "srt", "vtt", "po")
SUFFIXES = {
    ".txt": "text",
    ".text": "text",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
    ".srt": "srt",
    ".vtt": "vtt",
    ".po": "po",
    ".pot": "po",
}


def detect_format(file_name: str | PurePath, source_language: str | None = None) -> str:
    """Return the format of `file_name`. A corpus file, whose suffix is `source_language`, has the format `lines`."""
    path = PurePath(file_name)
    suffix = path.suffix.lower()
    if not suffix or suffix in SUFFIXES:
        return SUFFIXES.get(suffix, "text")
    if source_language and suffix[1:] == source_language.lower():
        return "lines"
    raise UserError(
        f"Cannot translate {path.name}: the {suffix[1:].upper()} format ({suffix}) is not supported. "
        f"The supported suffixes are {', '.join(SUFFIXES)}."
    )


def validate_format(format: str) -> None:
    if format not in FORMATS:
        raise UserError(f"The format {format!r} is not supported. Choose one of {', '.join(FORMATS)}.")


def parse_document(source: str, format: str, target_language: str) -> Document:
    """Parse `source`. HTML and PO declare their language, which becomes `target_language`."""
    # Parsers are imported on first use, so that plain text starts fast.
    match format:
        case "text":
            tokens = plain.tokenize_text(source)
        case "lines":
            tokens = plain.tokenize_lines(source)
        case "markdown":
            from seq2seq_hf.documents.markdown import tokenize_markdown

            tokens = tokenize_markdown(source.removeprefix("\ufeff"), target_language)
        case "html":
            from seq2seq_hf.documents.html import tokenize_html

            tokens = tokenize_html(source.removeprefix("\ufeff"), target_language)
        case "srt" | "vtt":
            from seq2seq_hf.documents.subtitles import tokenize_srt, tokenize_vtt

            tokens = (tokenize_srt if format == "srt" else tokenize_vtt)(source.removeprefix("\ufeff"))
        case _:
            validate_format(format)
            from seq2seq_hf.documents.po import parse_po

            return parse_po(source.removeprefix("\ufeff"), target_language)
    parts = assemble_parts(tokens)
    return Document(parts, lambda: serialize_parts(parts))
