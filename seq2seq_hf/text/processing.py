"""The one path from a sentence to a model's input, and from the model's output to final text.

Training, `Translator` and the exported pipeline all call `preprocess_sentence`. It copies spans and normalizes
typography, and replaces no word: typing errors, greetings and dates are learned from data.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import regex

from seq2seq_hf.text.profile import LanguageProfile
from seq2seq_hf.text.spans import (
    MARKERS,
    NUMBER_FLAG,
    WORD,
    Span,
    find_names,
    find_spans,
    mask_spans,
    merge_spans,
    restore_spans,
)
from seq2seq_hf.text.typography import balance_pairs, complete_pairs, normalize, normalize_apostrophes, normalize_quotes

_MAX_SHOWN_CHARACTERS = 20
_FIRST_LETTER = regex.compile(r"^([^\p{L}\d\p{Co}]*)(\p{Ll})")
_ORDINARY_OPENING = regex.compile(r"\p{Lu}\p{Ll}+(?![\p{L}'’]| [\p{Lu}\p{Co}])")  # not the Bill of Bill Gates
_ENCLOSED = regex.compile(r'["“„«「][^"“”„«»「」]+["”“»」]|\([^()]+\)|\[[^\[\]]+\]')
_UNINFORMATIVE_CASE = regex.compile(  # no capital, capitals on all words, or a headline with short words left out
    r"[^\p{Lu}]+|(?=(?:\P{Lu}*\p{Lu}){3})(?:(?!.*(?<![\p{L}'’])\p{Ll}{4}).*[^.]|(?!.*(?<![\p{L}'’])\p{Ll}).*)"
)
_EMPHASIS = regex.compile(r"\p{Lu}{4,}|NOT|PAS")  # other short words in capitals are mostly acronyms
_UPPERCASE = regex.compile(r"[^\p{L}]*(?:\p{Lu}[^\p{L}]*){2,}")


@dataclass(frozen=True)
class TextRules:
    """The profiles of one direction of a model, and the tokens of its vocabulary."""

    source: LanguageProfile
    target: LanguageProfile
    vocabulary: Collection[str]

    @cached_property
    def alphabet(self) -> frozenset[str]:
        return frozenset("".join(self.vocabulary))


class PreparedSentence(NamedTuple):
    model_input: str
    text: str
    """The normalized sentence, which `spans` index."""
    spans: Sequence[Span]
    is_uppercase: bool
    prefix: str
    """The opening quotes and brackets that were added to balance the sentence; `suffix` has the closing ones."""
    suffix: str
    enclosure: str
    """The two quotes or brackets around the whole sentence, which the model does not need to read."""


def find_all_spans(text: str, rules: TextRules) -> list[Span]:
    """Return every span of the normalized `text` that is to be copied."""
    spans = find_spans(text, rules.source, rules.target)
    return merge_spans(text, spans + find_names(text, rules.source, rules.alphabet))


def preprocess_sentence(
    sentence: str, rules: TextRules, spans: Sequence[Span] | None = None, markers: Sequence[str] = MARKERS
) -> PreparedSentence:
    """Build the model's input. It is valid only if there are at most as many spans as markers.

    Training passes a normalized `sentence` with the `spans` that its translation shares, and shuffles the `markers`.
    """
    text, typography = normalize(sentence), rules.source.typography
    is_training, spans = spans is not None, find_all_spans(text, rules) if spans is None else spans
    masked, prefix, suffix, enclosure = mask_spans(text, spans[: len(markers)], markers), "", "", ""
    is_uppercase = False
    if rules.source.masking.kinds:
        masked, prefix, suffix = complete_pairs(masked)
        masked = normalize_quotes(masked, typography.quotes)
        if not is_training and (enclosed := _ENCLOSED.fullmatch(masked)):
            masked, enclosure = masked[1:-1].strip(), enclosed[0][0] + enclosed[0][-1]
        if is_uppercase := masked.isupper() and _UPPERCASE.fullmatch(masked) is not None:
            masked = masked.lower() if typography.capitalizes else capitalize(masked.lower())
    masked = normalize_apostrophes(masked, typography.apostrophe)
    if typography.simplified:
        masked = masked.translate(typography.simplification_table)
    if typography.capitalizes:
        masked = _restore_usual_forms(masked, rules)
    for span, marker in zip(spans, markers, strict=False):
        if span.is_number:
            is_shown = rules.source.masking.shows_numbers and span.end - span.start <= _MAX_SHOWN_CHARACTERS
            shown = regex.sub(r"\p{Co}", "", text[span.start : span.end]) if is_shown else ""
            masked = masked.replace(marker, NUMBER_FLAG + shown + marker)
    return PreparedSentence(masked, text, spans, is_uppercase, prefix, suffix, enclosure)


def postprocess_translation(output: str, sentence: PreparedSentence, rules: TextRules) -> str:
    """Turn the model's decoded `output` into final text: never empty, balanced, and with each span exactly once."""
    output = normalize(output.replace("\ufffd", "")) or sentence.model_input
    if rules.source.masking.kinds:
        quotes = rules.target.typography.quotes
        if sentence.enclosure:
            output = sentence.enclosure[0] + balance_pairs(output, "", "", quotes) + sentence.enclosure[1]
        output = balance_pairs(output, sentence.prefix, sentence.suffix, quotes)
    if sentence.is_uppercase:
        output = output.upper()
    elif rules.source.typography.capitalizes and sentence.text[:1].islower():
        output = uncapitalize(output, rules.target)
    elif rules.source.typography.capitalizes and rules.target.typography.capitalizes:
        output = capitalize(output)
    return restore_spans(output, sentence.text, sentence.spans) if sentence.spans else output


def _restore_usual_forms(text: str, rules: TextRules) -> str:
    """Spell known words as a corpus of tidy sentences does, since its model has seen no other case."""
    usual_forms = rules.source.masking.usual_forms
    is_recased = _UNINFORMATIVE_CASE.fullmatch(text) is not None

    def restore_word(match: regex.Match[str]) -> str:
        word = match[0].replace("oe", "œ")  # which few keyboards have
        word = word if word.lower() in usual_forms else match[0]
        return usual_forms.get(word.lower(), word) if is_recased or _EMPHASIS.fullmatch(word) else word

    text = capitalize(WORD.sub(restore_word, text) if is_recased or "oe" in text or _EMPHASIS.search(text) else text)
    # A rare word is known only as it is inside a sentence: `window` is a token, and `Window` is three.
    opening = _ORDINARY_OPENING.match(text)
    return uncapitalize(text, rules.source) if opening and f" {opening[0]}" not in rules.vocabulary else text


def capitalize(text: str) -> str:
    return _FIRST_LETTER.sub(lambda match: match[1] + match[2].title(), text)


def uncapitalize(text: str, profile: LanguageProfile) -> str:
    """Write the first word as it is inside a sentence. An unknown word stays as it is."""
    word = WORD.match(text)
    is_common = (
        word and word[0][1:] == word[0][1:].lower() and profile.masking.usual_forms.get(word[0].lower(), "").islower()
    )
    return text[0].lower() + text[1:] if is_common else text
