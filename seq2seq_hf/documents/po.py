"""Gettext PO catalogs. Empty translations are filled and marked fuzzy; every other line is copied.

Babel parses the catalog. Its writer is not used, since it would reformat existing entries and add flags to them.
"""

import gettext
import re

from babel.core import UnknownLocaleError
from babel.messages.catalog import Catalog, Message
from babel.messages.plurals import get_plural
from babel.messages.pofile import PoFileError, PoFileParser, escape, unescape

from seq2seq_hf.documents.messages import NUMERIC_ESCAPE, MessageString
from seq2seq_hf.documents.plain import split_lines
from seq2seq_hf.documents.units import Document
from seq2seq_hf.errors import UserError
from seq2seq_hf.text.languages import base_language

_MAX_PLURAL_FORMS = 10
_HEADER = re.compile(r'^msgid ""\s*\nmsgstr ((?:[ \t]*".*"[ \t]*(?:\r?\n|\Z))+)', re.MULTILINE)
_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
_VALID_LINE = re.compile(r'\s*(?:#.*|(?:msg[\w\[\]]+\s+)?"(?:[^"\\]|\\.)*+")?\s*')


def parse_po(source: str, language: str) -> Document:
    newline = "\r\n" if "\r\n" in source else "\n"
    header = _HEADER.search(source)
    fields = _update_header(_parse_header(header[1] if header else ""), language)
    header_lines = ['msgid ""', 'msgstr ""', *(escape(f"{name}: {value}\n") for name, value in fields.items())]
    new_header = newline.join(header_lines) + newline
    # Babel rejects a template's header, so it gets blank lines instead.
    body = source[: header.start()] + "\n" * header[0].count("\n") + source[header.end() :] if header else source
    lines = split_lines(body)
    plural_count, singular_index = _parse_plural_forms(fields["Plural-Forms"])
    entries = []
    for message in _parse_messages(lines):
        if isinstance(message.id, str):
            sources, existing = [message.id], [str(message.string)]
        else:
            sources = [message.id[index != singular_index] for index in range(plural_count)]
            existing = list(message.string or ())[:plural_count]
        if not all(existing):
            entries.append(_Entry(lines, message, sources, existing))

    def serialize_catalog() -> str:
        output = list(lines)
        for entry in entries:
            entry.write_translations(output, newline)
        if not header:
            return new_header + newline + "".join(output) if source.strip() else source
        start = len(split_lines(source[: header.start()]))
        output[start : start + header[0].count("\n")] = [new_header]
        return "".join(output)

    strings = (form for entry in entries for form in entry.forms if isinstance(form, MessageString))
    return Document([part for string in strings for part in string.parts], serialize_catalog)


def _parse_header(strings: str) -> dict[str, str]:
    text = "".join(unescape(line.strip()) for line in split_lines(strings))
    return {name.strip(): value.strip() for name, value in re.findall(r"(?m)^([^:\n]+):(.*)$", text)}


def _update_header(fields: dict[str, str], language: str) -> dict[str, str]:
    """Return `fields` with the language, encoding and plural forms that the translated catalog needs."""
    declared_language = fields.get("Language", "")
    if declared_language and base_language(declared_language.partition("@")[0]) != base_language(language):
        raise UserError(
            f"The catalog's Language header is {declared_language!r}, but the target language is {language!r}. "
            "Translate into the catalog's language, or clear that header."
        )
    fields["Language"] = declared_language or language.replace("-", "_")
    fields.setdefault("MIME-Version", "1.0")
    if not fields.get("Content-Type", "").lower().endswith("charset=utf-8"):
        fields["Content-Type"] = "text/plain; charset=UTF-8"
    fields.setdefault("Content-Transfer-Encoding", "8bit")
    if not _PLURAL_FORMS.search(fields.get("Plural-Forms", "")):
        try:
            fields["Plural-Forms"] = get_plural(base_language(language)).plural_forms
        except (UnknownLocaleError, ValueError):
            fields["Plural-Forms"] = get_plural("en").plural_forms
    return fields


def _parse_plural_forms(plural_forms: str) -> tuple[int, int | None]:
    """Return the number of forms and the index of the singular, which a language with one form lacks."""
    count, expression = _PLURAL_FORMS.findall(plural_forms)[0]
    try:
        return int(count), gettext.c2py(expression.strip())(1) if int(count) > 1 else None
    except (ValueError, ArithmeticError) as error:
        raise UserError(f"The catalog's Plural-Forms header is invalid: {error}.") from None


def _parse_messages(lines: list[str]) -> list[Message]:
    catalog = Catalog()
    catalog.mime_headers = [("Plural-Forms", f"nplurals={_MAX_PLURAL_FORMS}; plural=0;")]
    for line_number, line in enumerate(lines, 1):  # Babel would drop the last character of an unterminated string
        if not _VALID_LINE.fullmatch(line):
            raise UserError(f"Line {line_number} is not valid in a PO file: {line.strip()[:60]!r}.")
    try:
        PoFileParser(catalog, ignore_obsolete=True, abort_invalid=True).parse(lines)
    except PoFileError as error:
        reason = str(error).rpartition(" on ")[0]
        raise UserError(f"Line {error.lineno + 1} is not valid in a PO file: {reason}.") from None
    except ValueError as error:
        raise UserError(f"The text is not a valid PO file: {error}.") from None
    return [message for message in catalog if message.id]


class _Entry:
    """An entry with an empty translation, and the indices of its lines."""

    def __init__(self, lines: list[str], message: Message, sources: list[str], existing: list[str]) -> None:
        id_index = (message.lineno or 1) - 1
        start = next(index for index in range(id_index, len(lines)) if lines[index].lstrip().startswith("msgstr"))
        end = start
        while end < len(lines) and lines[end].lstrip().startswith(("msgstr", '"')):
            end += 1
        self._translation_lines = slice(start, end)
        comment_end = id_index
        while message.context is not None and not lines[comment_end].lstrip().startswith("msgctxt"):
            comment_end -= 1
        while comment_end and lines[comment_end - 1].startswith("#|"):
            comment_end -= 1
        comment_start = comment_end
        while comment_start and re.match("#(?!~)", lines[comment_start - 1]):
            comment_start -= 1
        flag_indices = [index for index in range(comment_start, comment_end) if lines[index].startswith("#,")]
        self._flag_index = flag_indices[-1] if flag_indices else comment_end
        self._flags = {flag.strip() for index in flag_indices for flag in lines[index][2:].split(",")}
        self._is_plural = message.pluralizable
        self._numeric_escapes = set(NUMERIC_ESCAPE.findall("".join(lines[id_index:start]).replace("\\\\", "")))
        self.forms = [
            text or MessageString(source, self._flags) for source, text in zip(sources, existing, strict=True)
        ]

    def write_translations(self, lines: list[str], newline: str) -> None:
        """Rewrite the entry's flags and `msgstr`s in `lines`, whose length stays the same."""
        if not self._flags:
            lines[self._flag_index] = f"#, fuzzy{newline}{lines[self._flag_index]}"
        elif "fuzzy" not in self._flags:
            lines[self._flag_index] = "#, fuzzy," + lines[self._flag_index].removeprefix("#,")
        text = ""
        for index, form in enumerate(self.forms):
            strings = [escape(line) for line in split_lines(form if isinstance(form, str) else form.serialize())]
            keyword = f"msgstr[{index}]" if self._is_plural else "msgstr"
            text += f"{keyword} {newline.join(strings if len(strings) == 1 else ['""', *strings])}{newline}"
        for sequence in self._numeric_escapes:  # Babel leaves these undecoded, so `escape` doubled their backslash
            text = text.replace("\\" + sequence, sequence)
        lines[self._translation_lines] = [text] + [""] * (len(lines[self._translation_lines]) - 1)
