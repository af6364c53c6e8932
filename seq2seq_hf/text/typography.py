"""One spelling for text that looks the same, and paired punctuation that stays paired."""

import itertools
import unicodedata
from collections.abc import Sequence

import regex

# Terminal colours, control characters and direction marks, but not the joiners, which Persian and emoji need.
_INVISIBLE = regex.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]"
)
_COMPATIBILITY_FORM = regex.compile(  # ligatures, and full-width letters, digits and separators of numbers
    r"[ﬀ-ﬆ０-９Ａ-Ｚａ-ｚ％]|(?<=\d)[．：](?=\d)|－(?=\d)|(?<=(?<!\d)\d{1,3})，(?=\d{3}(?!\d))"
)
_MARK_RUN = regex.compile(r"(\p{M}{30})")  # Unicode normalization is quadratic in the length of such a run
_APOSTROPHE = regex.compile(r"[’‘ʼ´]|(?<=\p{L})`")
_INNER_APOSTROPHE = regex.compile(r"(?<=\p{L})['‘ʼ´`]")
_QUOTE = regex.compile('["“”„«»「」]')
_CLOSING_QUOTE = regex.compile(r'[”」]|(?:(?<=[^\s(:：])["“]|(?<=.)»)(?![\p{L}\d\p{Co}])')
_OUTER_QUOTATION = regex.compile(r"(?<=«)[^«»]{1,2000}(?=»)|(?<=“)(?:[^“”„]*“[^“”]*”){1,10}(?=[^“”]*”)")
_PAIRED_MARK = regex.compile(r'["“”„«»「」()（）\[\]]')
_BRACKETS = {"()": regex.compile("([(（])|[)）]"), "[]": regex.compile(r"(\[)|\]")}
PAIRS = (*_BRACKETS, '""')


def normalize(text: str) -> str:
    """Return `text` in NFC, without invisible characters and ligatures, and with single spaces."""
    if not (text.isascii() and text.isprintable()):
        text = _COMPATIBILITY_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), _INVISIBLE.sub("", text))
        text = "".join(unicodedata.normalize("NFC", part) for part in _MARK_RUN.split(text))
    return " ".join(text.split())


def normalize_apostrophes(text: str, apostrophe: str) -> str:
    """Use `apostrophe` throughout. A curly one replaces only those after a letter: others may open a quotation."""
    return (_APOSTROPHE if apostrophe == "'" else _INNER_APOSTROPHE).sub(apostrophe, text)


def normalize_quotes(text: str, quotes: Sequence[str]) -> str:
    """Write each quotation of `text`, whose quotes are balanced, between the two `quotes`."""
    parts = _QUOTE.split(text)
    return "".join(quotes[0] + part.strip() + quotes[1] if index % 2 else part for index, part in enumerate(parts))


def has_paired_marks(text: str) -> bool:
    return _PAIRED_MARK.search(text) is not None


def find_unmatched(text: str, pair: str) -> tuple[list[int], list[int]]:
    """Return the indices of the unmatched closing and opening marks of `pair`, one of `PAIRS`."""
    if pair not in _BRACKETS:
        indices = [quote.start() for quote in _QUOTE.finditer(text)]
        closing = indices[:1] if indices and _CLOSING_QUOTE.match(text, indices[0]) else []
        return closing, indices[-1:] if (len(indices) - len(closing)) % 2 else []
    closing, opening = [], []
    for bracket in _BRACKETS[pair].finditer(text):
        if bracket[1]:
            opening.append(bracket.start())
        elif opening:
            opening.pop()
        else:
            closing.append(bracket.start())
    return closing, opening


def complete_pairs(text: str) -> tuple[str, str, str]:
    """Balance a sentence from inside a longer quotation or parenthesis. Also return the added prefix and suffix."""
    if not has_paired_marks(text):
        return text, "", ""
    text = _OUTER_QUOTATION.sub(lambda quoted: _QUOTE.sub("'", quoted[0]), text)  # so that double quotes never nest
    prefix = suffix = ""
    for pair in PAIRS:
        closing, opening = find_unmatched(text, pair)
        prefix, suffix = pair[0] * bool(closing) + prefix, suffix + pair[1] * bool(opening)
    return prefix + text + suffix, prefix, suffix


def balance_pairs(text: str, prefix: str, suffix: str, quotes: Sequence[str]) -> str:
    """Remove the unmatched marks of a translation, then the marks that `complete_pairs` added to its source."""
    for pair in PAIRS if prefix or suffix or has_paired_marks(text) else ():
        text = _remove_characters(text, sorted(itertools.chain(*find_unmatched(text, pair))))
        pattern, is_opened, is_closed = _BRACKETS.get(pair, _QUOTE), pair[0] in prefix, pair[1] in suffix
        if (is_opened or is_closed) and not pattern.search(text) and not (is_opened and is_closed):
            text = pair[0] + text + pair[1]
        if pattern is _QUOTE:
            text = normalize_quotes(text, quotes)
        indices = [mark.start() for mark in pattern.finditer(text)]
        text = _remove_characters(text, indices[:is_opened] + indices[-1:] * is_closed)
    return text


def _remove_characters(text: str, indices: Sequence[int]) -> str:
    if not indices:
        return text
    kept = "".join(text[start + 1 : end] for start, end in itertools.pairwise([-1, *indices, len(text)]))
    return regex.sub(r" (?=[ .,])", "", kept).strip()
