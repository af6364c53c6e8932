"""Turn a topic, in English or in modern or classical Chinese, into a title and keywords for the model.

A term is looked up first in `tables/topics.tsv`, which gives the poets' words for common subjects, and then in the
dictionary, where a word ranks by its count in verse and by how early the sense is listed.
"""

import functools
import itertools
import math
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import regex

from seq2seq_hf.errors import UserError
from seq2seq_hf.poetry.dictionary import Entry, find_entry, find_translations, normalize_sense
from seq2seq_hf.poetry.forms import chinese_lines
from seq2seq_hf.poetry.pingshui import read_table
from seq2seq_hf.poetry.readings import fold_text, get_readings
from seq2seq_hf.poetry.tokens import MAX_KEYWORDS, MAX_TITLE
from seq2seq_hf.text.chinese import HAN, each_simplified, verse_in_simplified

MAX_TOPIC = 200
_MIN_VERSE_COUNT = 10  # a word that the training poems use less often is modern
_MAX_TERM_LENGTH, _MAX_KEYWORD_LENGTH, _MAX_ALTERNATIVES = 4, 3, 3
_TOKEN = regex.compile(r"\p{Han}|[\p{Latin}']+")
_STOP_WORD_LIST = """
a about after am an and are as at be before being by during feel feeling for from has have her his i in into is it its
me my of on or our over please so some that the their this through to under upon very was we when while with write you
your 的 了 们 吗 呢 吧 啊 我 你 您 他 她 它 是 在 和 与 很 给 把 被 得 也 都 就 之 中 里 上 下 一 个 首 写 咏 题 赋 祝
关于 一首 一个 一只 我们 你们 非常 喜欢 美丽 漂亮 可爱 亲爱
"""
_STOP_WORDS = frozenset(_STOP_WORD_LIST.split())
_REQUEST = regex.compile(r"\b(?:poems?|verses?) (?:about|on|for|of|to)\b|(?<=[的首])诗\W*$")
_IRREGULAR_PLURALS = {"children": "child", "geese": "goose", "men": "man", "women": "woman", "mice": "mouse"}
_SUFFIXES = [("'s", ""), ("ies", "y"), ("ves", "f"), ("s", ""), ("es", ""), ("ing", "e"), ("ing", ""), ("ed", "e")]
_SUFFIXES += [("ed", ""), ("iness", "y"), ("ness", ""), ("ly", ""), ("ful", "")]


@dataclass(frozen=True)
class Term:
    """One subject of a topic."""

    word: str
    meaning: str
    keywords: tuple[str, ...]
    """A poem covers the term if it contains any of these."""
    alternatives: dict[str, str] = field(default_factory=dict)
    """Other words that the user may have meant, with their meanings."""

    def is_covered(self, folded_lines: Sequence[str]) -> bool:
        return any(fold_text(keyword) in line for keyword in self.keywords for line in folded_lines)


@dataclass(frozen=True)
class Topic:
    """How a topic was understood. `str` gives one line for the user."""

    title: str = ""
    terms: tuple[Term, ...] = ()
    ignored: tuple[str, ...] = ()
    """Words that were not found, or that exceed the model's three keywords."""
    has_user_keywords: bool = False

    @property
    def required_terms(self) -> tuple[Term, ...]:
        """All of the user's keywords, or else the most specific subject. A poem ranks higher for each other one."""
        return self.terms if self.has_user_keywords else tuple(sorted(self.terms, key=_count_uses)[:1])

    def convert_script(self, convert: Callable[[str], str]) -> Self:
        terms = tuple(
            Term(
                convert(term.word),
                term.meaning,
                tuple(map(convert, term.keywords)),
                {convert(word): meaning for word, meaning in term.alternatives.items()},
            )
            for term in self.terms
        )
        return replace(self, title=convert(self.title), terms=terms)

    def __str__(self) -> str:
        meanings = " + ".join(f"{term.word} ({term.meaning})" if term.meaning else term.word for term in self.terms)
        is_redundant = self.title == "".join(term.word for term in self.terms)
        parts = [f"Topic: {meanings if is_redundant or not self.title else f'{self.title}, read as {meanings}'}."]
        if self.terms:
            parts.append(f"Keywords: {', '.join(' or '.join(term.keywords) for term in self.terms)}.")
        if others := [f"{word} ({meaning})" for term in self.terms for word, meaning in term.alternatives.items()]:
            parts.append(f"Other senses: {', '.join(others)}.")
        return " ".join([*parts, *([f"Not used: {', '.join(self.ignored)}."] if self.ignored else [])])


def parse_topic(text: str, keywords: str = "") -> Topic:
    """Interpret `text`. The user's `keywords` replace those that it would give."""
    normalized = unicodedata.normalize("NFKC", text).lower().replace("’", "'").strip()
    typed_title = "".join(HAN.findall(normalized))
    matches = list(_match_terms(_TOKEN.findall(_REQUEST.sub(" ", verse_in_simplified(normalized)))))
    sources = [source for source, _ in matches]
    if len(typed_title) == 2 and list(map(len, sources)) == [1, 1] and _load_subjects().keys().isdisjoint(sources):
        matches = [("".join(sources), _create_literal_term("".join(sources)))]  # such as a name, 昭君
    terms = list({term.word: term for _, term in matches if term}.values())
    if not terms and typed_title:  # only stop words
        terms = [_create_literal_term(each_simplified(typed_title)[:2])]
    if normalized and not terms and not keywords.strip():
        raise UserError(
            f"No word of the topic {text.strip()[:40]!r} is in the dictionary. Check its spelling, or give it in "
            "English or Chinese, such as autumn night or 秋夜."
        )
    subjects = _load_subjects()
    kept = sorted(terms, key=lambda term: term.word not in subjects and len(term.word) == 1)[:MAX_KEYWORDS]
    ignored = [source for source, term in matches if not term or all(term.word != other.word for other in kept)]
    is_classical = all(HAN.match(source) and (not term or _is_classical(source)) for source, term in matches)
    is_classical &= not regex.search("[的了们吗呢吧啊你他她它很]|关于", typed_title)
    kept = [term for term in terms if term in kept]
    title = (typed_title if is_classical else "".join(term.word for term in kept))[:MAX_TITLE]
    if words := chinese_lines(keywords, "The list of keywords", MAX_TOPIC):
        if len(words) > MAX_KEYWORDS or max(map(len, words)) > _MAX_KEYWORD_LENGTH:
            raise UserError(
                f"Give at most {MAX_KEYWORDS} keywords of at most {_MAX_KEYWORD_LENGTH} characters, with spaces "
                f"between them, such as 明月 故乡; not {keywords.strip()[:30]!r}."
            )
        return Topic(title, tuple(map(_create_literal_term, words)), has_user_keywords=True)
    return Topic(title, tuple(kept), tuple(dict.fromkeys(ignored)))


def infer_topic(acrostic: str) -> Topic:
    """Return the occasion that an acrostic names, such as a birthday for 生日快乐. A name gives an empty topic."""
    matches = _match_terms(list(each_simplified(acrostic)))
    terms = [term for source, term in matches if term and len(source) > 1 and source in _load_subjects()]
    if not terms:
        return Topic()
    keywords = tuple(keyword for keyword in terms[0].keywords if keyword not in each_simplified(acrostic))
    return Topic(terms[0].word, (replace(terms[0], keywords=keywords or terms[0].keywords),))


def _match_terms(tokens: list[str]) -> Iterator[tuple[str, Term | None]]:
    """Split `tokens` by longest match. Yield each phrase that is not a stop word, with its term if it has one."""
    start = 0
    while start < len(tokens):
        is_chinese = bool(HAN.match(tokens[start]))
        for end in range(min(start + _MAX_TERM_LENGTH, len(tokens)), start, -1):
            phrase, term = ("" if is_chinese else " ").join(tokens[start:end]), None
            if phrase in _STOP_WORDS:
                break
            # The dictionary's phrases with a stop word at an edge ("at night", 山上) would hide the subject.
            if is_chinese:
                hides_subject = tokens[end - 1] in _STOP_WORDS and phrase[:-1] in _load_subjects()
            else:
                hides_subject = not _STOP_WORDS.isdisjoint((tokens[start], tokens[end - 1]))
            if hides_subject and phrase not in _load_subjects():
                continue
            if term := _find_chinese_term(phrase) if is_chinese else _find_english_term(phrase):
                break
        if phrase not in _STOP_WORDS:
            yield phrase, term
        start = end


def _find_english_term(phrase: str) -> Term | None:
    forms = list(map(" ".join, itertools.product(*map(_list_stems, phrase.split()))))
    if subject := next(filter(None, map(_load_subjects().get, forms)), None):
        return subject
    matches = [(index + 0.5 * (form != phrase), entry) for form in forms for index, entry in find_translations(form)]
    entries = list({entry.word: entry for _, entry in sorted(matches, key=_rank_translation)}.values())
    if not entries:
        return None
    alternatives = {entry.word: entry.senses[0] for entry in entries[1 : 1 + _MAX_ALTERNATIVES]}
    sense = next(sense for sense in entries[0].senses if normalize_sense(sense) in map(normalize_sense, forms))
    meaning = ", ".join(dict.fromkeys([sense, entries[0].senses[0]]))
    return replace(_create_term(entries[0]), meaning=meaning, alternatives=alternatives)


def _list_stems(word: str) -> list[str]:
    """Return `word`, then each form that it may be an inflection of."""
    stems = [word.removesuffix(suffix) + ending for suffix, ending in _SUFFIXES if word.endswith(suffix)]
    stems += [stem[:-1] for stem in stems if regex.search(r"(.)\1$", stem)]  # swimming
    return list(dict.fromkeys([word, _IRREGULAR_PLURALS.get(word, word), *(stem for stem in stems if len(stem) > 2)]))


def _count_uses(term: Term) -> int:
    return sum(entry.verse_count for keyword in term.keywords if (entry := find_entry(fold_text(keyword))))


def _rank_translation(match: tuple[float, Entry]) -> float:
    """Lower is better. A character by itself is trusted only in its first sense, and only if verse uses it."""
    sense_index, entry = match
    familiarity = min(math.log10(entry.verse_count + 1), 2.5)
    is_doubtful = len(entry.word) == 1 and (sense_index >= 1 or entry.verse_count < _MIN_VERSE_COUNT)
    return 0.7 * sense_index - familiarity + 2 * is_doubtful + 0.3 * (len(entry.word) > 2)


def _find_chinese_term(word: str) -> Term | None:
    if subject := _load_subjects().get(word):
        is_new_keyword = word not in subject.keywords and len(word) == 2 and _is_classical(word)
        return replace(subject, keywords=(word, *subject.keywords)) if is_new_keyword else subject
    if entry := find_entry(word):
        return _create_term(entry)
    return _create_literal_term(word) if len(word) == 1 else None


def _create_term(entry: Entry) -> Term:
    """For a modern word, prefer a classical one that is part of it and shares a sense: 狮 for 狮子."""
    word = entry.word
    if entry.verse_count < _MIN_VERSE_COUNT:
        synonyms = [match for sense in entry.senses for match in find_translations(sense) if match[0] == 0]
        parts = [match for match in synonyms if match[1].word in word and match[1].verse_count >= _MIN_VERSE_COUNT]
        word = min(parts, key=_rank_translation)[1].word if parts else word
    return Term(word, entry.senses[0], (word,))


def _create_literal_term(word: str) -> Term:
    entry = find_entry(each_simplified(word))
    glosses = filter(None, (get_readings(character, traditional=False)[0].gloss for character in word))
    return Term(word, entry.senses[0] if entry else "; ".join(glosses), (word,))


def _is_classical(word: str) -> bool:
    entry = find_entry(word)
    return entry.verse_count >= _MIN_VERSE_COUNT if entry else len(word) == 1 or word not in _load_subjects()


@functools.cache
def _load_subjects() -> dict[str, Term]:
    """Map each English and Chinese name of a subject, and its title, to its term."""
    subjects: dict[str, Term] = {}
    for title, english, chinese, keywords in read_table("topics.tsv"):
        term = Term(title, english.partition(";")[0], tuple(keywords.split()))
        subjects |= dict.fromkeys([title, *english.split(";"), *chinese.split()], term)
    return subjects
