"""A program's message: text with format directives and a shortcut key, which its translation must keep valid."""

import re
from collections.abc import Iterator, Set
from dataclasses import replace

from seq2seq_hf.documents.assembly import assemble_parts
from seq2seq_hf.documents.inline import MARKUP, tokenize_inline
from seq2seq_hf.documents.plain import SYNTAX, tokenize_text
from seq2seq_hf.documents.tokens import Kind, Token
from seq2seq_hf.documents.units import iterate_units, serialize_parts

NUMERIC_ESCAPE = re.compile(r"\\(?:[0-7]{1,3}|x[\da-fA-F]+)")
_PRINTF = r"%(?:\d+\$|\([^()]{0,100}\))?[-+\#0']{0,5}(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:<PRI\w+>|[hlLqjzt]{0,2}[A-Za-z@])"
_DIRECTIVE = rf"%%|{_PRINTF}|%\d+|[$%]?\{{\{{?[^{{}}]{{0,100}}\}}\}}?|\$[A-Za-z_]\w*|{NUMERIC_ESCAPE.pattern}|[\a\b]"
_MARKUP = re.compile(f"{_DIRECTIVE}|{MARKUP.pattern}", re.VERBOSE)
_NUMBERED_ARGUMENT = re.compile(rf"%%|(?=%\d+\$){_PRINTF}")
_ARGUMENT = re.compile(rf"%%|(?!%\d+\$|%\(|%m){_PRINTF}|\{{(?:[:!][^{{}}]{{0,100}})?\}}")
# The formats that accept `%2$s`.
_NUMBERED_FLAGS = {
    f"{name}-format" for name in ("c", "objc", "php", "perl", "ruby", "javascript", "java-printf", "awk")
}
_PRINTF_FLAGS = {*_NUMBERED_FLAGS, "python-format", "lua-format", "go-format"}
_PRINTF_SYNTAX = replace(SYNTAX, escape=lambda text: text.replace("%", "%%"))
_ACCELERATOR = re.compile(r"(?<!\S)[&_](?=[A-Za-z])|(?<=[a-z])&(?=[a-z])|(?<=\b[A-Z])[&_](?=[a-z])")
_LABEL = re.compile(r"[&_]?[A-Z][^<*\[;~\n]{0,60}")


class MessageString:
    """The parts of one `msgid`, given its entry's `flags`."""

    def __init__(self, source: str, flags: Set[str]) -> None:
        self._source = source
        self._syntax = _PRINTF_SYNTAX if "%%" in source or flags & _PRINTF_FLAGS else SYNTAX
        self._accelerator = _find_accelerator(source)
        text = source.replace(self._accelerator[0], "") if self._accelerator else source
        # The translation may reorder the arguments, so they are numbered (`%2$s`) where the format allows that.
        self._arguments = [match[0] for match in _ARGUMENT.finditer(source) if match[0] != "%%"]
        self._numbered_arguments = []
        if flags & _NUMBERED_FLAGS and all(item[0] == "%" and "*" not in item for item in self._arguments):
            self._numbered_arguments = [f"%{number}${item[1:]}" for number, item in enumerate(self._arguments, 1)]
            text = _replace_arguments(_ARGUMENT, text, self._numbered_arguments)
        self.parts = assemble_parts(tokenize_text(text, self._tokenize_line))

    def serialize(self) -> str:
        units = list(iterate_units(self.parts))
        if not any(unit.is_modified for unit in units):
            return self._source
        if self._accelerator:
            units[0].text, units[0].is_modified = _insert_accelerator(units[0].text, self._accelerator), True
        text = serialize_parts(self.parts)
        if not self._numbered_arguments:
            return _replace_arguments(_ARGUMENT, text, self._arguments)  # in source order, which the program assumes
        if [item for item in _NUMBERED_ARGUMENT.findall(text) if item != "%%"] == self._numbered_arguments:
            return _replace_arguments(_NUMBERED_ARGUMENT, text, self._arguments)
        return text

    def _tokenize_line(self, line: str) -> Iterator[Token]:
        for token in tokenize_inline(line, self._syntax, self._source, _MARKUP):
            yield Token(Kind.TEXT, "%%", "%", syntax=self._syntax) if token.raw == "%%" else token


def _replace_arguments(pattern: re.Pattern[str], text: str, replacements: list[str]) -> str:
    remaining = iter(replacements)
    return pattern.sub(lambda match: match[0] if match[0] == "%%" else next(remaining, match[0]), text)


def _find_accelerator(source: str) -> str:
    """Return the marker and the key of a menu label's shortcut, such as `&F` for `&File`, or an empty string."""
    if not _LABEL.fullmatch(source) or source.isupper():
        return ""
    match = _ACCELERATOR.search(source)
    return source[match.start() : match.end() + 1] if match and source.count(match[0]) == 1 else ""


def _insert_accelerator(text: str, accelerator: str) -> str:
    """Mark the source's key in `text`, else its first Latin letter, else append the key as CJK catalogs do."""
    marker, key = accelerator[0], accelerator[1]
    if match := re.search(key, text) or re.search(key, text, re.IGNORECASE | re.ASCII) or re.search("[A-Za-z]", text):
        return text[: match.start()] + marker + text[match.start() :]
    label = text.rstrip(".…。:：")
    return f"{label}({marker}{key.upper()}){text[len(label) :]}"
