"""The cleaning rules for poems. A poem is held as a pair of title and text."""

from collections.abc import Iterator

import regex

from seq2seq_hf.data.cleaning import Rule
from seq2seq_hf.data.report import Pair, Report
from seq2seq_hf.data.settings import Cleaning
from seq2seq_hf.text.chinese import widen_punctuation
from seq2seq_hf.text.typography import normalize

# Notes nest. A stop after a note that follows a stop belongs to the note.
_NOTE = regex.compile(r"(?P<note>[（(](?:[^（）()]++|(?&note))*+[）)]|〖[^〖〗]*〗|【[^【】]*】)")
_ORPHAN_STOP = regex.compile(r"(?<=^|[，。？！；])[，。]+")
# Square brackets mark a character that an editor restored: it stays, and they go.
_MARKS = regex.compile(r"[\[\]［］《》〈〉「」『』“”‘’\"·]")
_GAP = regex.compile(r"[□■○●囗〓…\ufffd{}\u2ff0-\u2fff\p{Co}]")
_NOT_VERSE = regex.compile(r"[^\p{Han}，。？！、；：]")
_NOT_CHARACTER = regex.compile(r"[\p{P}\s]")
_SPACE_AT_PUNCTUATION = regex.compile(r" (?=[，。？！、；：])|(?<=[，。？！、；：]) ")
_SPACE_BETWEEN_LINES = regex.compile(r"(?<=\p{Han}) (?=\p{Han})")


def clean_poems(poems: list[Pair], cleaning: Cleaning, report: Report) -> list[Pair]:
    for index, (title, text, file, line) in enumerate(poems):
        if cleaning.remove_notes:
            title = _MARKS.sub("", _NOTE.sub("", title)).strip()
            verse = _MARKS.sub("", _NOTE.sub("", text))
            if verse != text:
                report.change("editors' notes and marks removed", file, line)
                text = _ORPHAN_STOP.sub("", verse).strip()
        if cleaning.normalize:
            title, text = normalize(title), _punctuate(normalize(text))
        poems[index] = Pair(title, text, file, line)
    for reason, is_faulty in _get_rules(cleaning):
        poems = report.without(poems, reason, is_faulty)
    return poems


def _punctuate(text: str) -> str:
    text = widen_punctuation(text)
    return _SPACE_BETWEEN_LINES.sub("，", _SPACE_AT_PUNCTUATION.sub("", text)) if " " in text else text


def _get_rules(cleaning: Cleaning) -> Iterator[Rule]:
    if cleaning.drop_empty:
        yield "empty", lambda poem: not poem.target
    if cleaning.drop_gaps:
        yield "gaps", lambda poem: _GAP.search(poem.target)
    if cleaning.drop_non_chinese:
        yield "not Chinese verse", lambda poem: _NOT_VERSE.search(poem.target)
    if min_length := cleaning.min_poem_characters:
        yield "too short", lambda poem: _length(poem) < min_length
    if max_length := cleaning.max_poem_characters:
        yield "too long", lambda poem: _length(poem) > max_length


def _length(poem: Pair) -> int:
    return len(_NOT_CHARACTER.sub("", poem.target))
