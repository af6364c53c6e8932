"""Build a language's profile from a training corpus and CLDR, or from the lexicon of a format 1 model."""

import functools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import regex

from seq2seq_hf.text.profile import (
    PROFILES_KEY,
    SPAN_KINDS,
    LanguageProfile,
    LengthLimits,
    Masking,
    NumberFormat,
    Typography,
    read_profiles,
)
from seq2seq_hf.text.span_alignment import align_spans
from seq2seq_hf.text.spans import WORD, find_spans
from seq2seq_hf.text.tokenizer import MIN_TEXT_COUNT

_LARGE_CORPUS = 20_000  # pairs; in a smaller one, most unlisted words that open a sentence are no names
_WELL_KNOWN_NAME = 30  # a name that occurs this often is left to the model, which knows its gender
_SAMPLE_SIZE = 5000
_QUOTATION = regex.compile(r'(["“„「]|« ?)[^"“”„«»「」]+?(["”“」]| ?»)')
_NARROW, _WIDE = ",;?!", "，；？！"
_UNITS = (
    "millimeter centimeter meter kilometer inch foot yard mile milligram gram kilogram ounce pound ton liter "
    "milliliter gallon cup tablespoon teaspoon second minute hour day week month year degree percent point hectare "
    "acre volt watt kilowatt megabyte gigabyte celsius fahrenheit"
)
_OTHER_UNIT_WORDS = {"en": "kilos times per cent bn square", "fr": "kilos fois pour cent", "de": "kilo mal"}


def get_profiles(tokenizer_config: Mapping[str, Any]) -> dict[str, LanguageProfile]:
    """Return the profiles in a tokenizer's config or `init_kwargs`, of any format, by language code."""
    return read_profiles(migrate_tokenizer_config(tokenizer_config))


def migrate_tokenizer_config(tokenizer_config: Mapping[str, Any]) -> dict[str, Any]:
    """Replace the lexicons of format 1 by profiles."""
    config = dict(tokenizer_config)
    if lexicons := config.pop("lexicons", None):
        config[PROFILES_KEY] = {code: asdict(_migrate_lexicon(code, fields)) for code, fields in lexicons.items()}
    return config


def attach_profiles(tokenizer: Any, profiles: Mapping[str, LanguageProfile]) -> None:
    """Store the profiles with the tokenizer, so that they go wherever it is saved or pushed."""
    tokenizer.init_kwargs.pop("lexicons", None)
    tokenizer.init_kwargs[PROFILES_KEY] = {code: asdict(profile) for code, profile in profiles.items()}


def learn_profiles(languages: Sequence[str], sides: Sequence[Sequence[str]]) -> list[LanguageProfile]:
    """Learn both profiles, except their length limits, from the two aligned `sides` of a corpus."""
    counts = [_count_words(sentences) for sentences in sides]
    profiles = [
        create_profile(code, _learn_typography(sentences), _learn_names(sentences, own_counts, other_counts))
        for code, sentences, own_counts, other_counts in zip(languages, sides, counts, counts[::-1], strict=True)
    ]
    return [
        replace(source, masking=replace(source.masking, kinds=_learn_span_kinds(sides[::step], *profiles[::step])))
        for source, step in zip(profiles, (1, -1), strict=True)
    ]


def merge_profiles(base: LanguageProfile | None, new: LanguageProfile) -> LanguageProfile:
    """Return the profile of a fine-tuned model, which keeps the conventions and the words of its base."""
    if base is None:
        return new
    words = " ".join(sorted((new.masking.usual_forms | base.masking.usual_forms).values()))
    lengths = LengthLimits(
        min(base.lengths.min_ratio, new.lengths.min_ratio),
        max(base.lengths.max_ratio, new.lengths.max_ratio),
        min(base.lengths.long_ratio, new.lengths.long_ratio),
        max(base.lengths.long_tokens, new.lengths.long_tokens),
    )
    return replace(base, masking=replace(base.masking, words=words), lengths=lengths)


def create_profile(code: str, typography: Typography, masking: Masking) -> LanguageProfile:
    from seq2seq_hf.text.languages import base_language  # Babel, which a saved profile does not need

    return LanguageProfile(base_language(code), typography, _load_number_format(code), masking)


def _migrate_lexicon(code: str, lexicon: Mapping[str, Any]) -> LanguageProfile:
    script_table = _build_script_table() if lexicon["simplified"] else ()
    typography = Typography(lexicon["apostrophe"], tuple(lexicon["quotes"]), lexicon["capitalizes"], *script_table)
    has_names = lexicon["copies"] and lexicon["words"]
    masking = Masking(SPAN_KINDS if lexicon["copies"] else (), False, lexicon["words"], "all" if has_names else "none")
    min_ratio, max_ratio = lexicon["length_ratios"]
    lengths = LengthLimits(min_ratio, max_ratio, lexicon.get("long_ratio", 0), lexicon["long_tokens"])
    return replace(create_profile(code, typography, masking), lengths=lengths)


def _learn_typography(sentences: Sequence[str]) -> Typography:
    text = "\n".join(sentences)
    quotes = Counter(_QUOTATION.findall(text)).most_common(1)
    openings = "".join(sentence[:1] for sentence in sentences)
    sample = sentences[:: max(1, len(sentences) // 500)]
    is_simplified = False
    if 10 * sum(bool(regex.search(r"\p{Han}", sentence)) for sentence in sample) > 9 * len(sample):
        table = str.maketrans(*(column[len(_NARROW) :] for column in _build_script_table()))
        is_simplified = 10 * sum(sentence.translate(table) == sentence for sentence in sample) > 9 * len(sample)
    return Typography(
        max("'’", key=text.count),
        quotes[0][0] if quotes else ('"', '"'),
        sum(map(str.isupper, openings)) > max(30 * sum(map(str.islower, openings)), len(openings) // 2),
        *(_build_script_table() if is_simplified else ()),
    )


def _learn_names(sentences: Sequence[str], counts: Counter[str], translation_counts: Counter[str]) -> Masking:
    # A sentence's first word has a capital whatever it is, so it says next to nothing about the usual case.
    first_counts = Counter(match[0] for match in map(WORD.search, set(sentences)) if match)
    ranked = sorted(counts, key=lambda word: (counts[word] - 0.99 * first_counts[word], word))
    usual_forms = {word.lower(): word for word in ranked}
    totals = _count_words(list(map(str.lower, sentences)))

    def is_rare_name(word: str) -> bool:
        return not word.islower() and counts[word] < min(_WELL_KNOWN_NAME, 2 * translation_counts[word])

    words = sorted(
        word for key, word in usual_forms.items() if totals[key] >= MIN_TEXT_COUNT and not is_rare_name(word)
    )
    if len(sentences) >= _LARGE_CORPUS:
        return Masking(SPAN_KINDS, True, " ".join(words), "all")
    # An unlisted word of a small corpus counts as a name only where capitals mark words that translations copy.
    inner = {word: count - first_counts[word] for word, count in counts.items() if not word.islower()}
    copied_count = sum(count for word, count in inner.items() if word in translation_counts)
    return Masking(SPAN_KINDS, True, " ".join(words), "inner" if 2 * copied_count >= sum(inner.values()) else "none")


def _count_words(sentences: Sequence[str]) -> Counter[str]:
    """Count, for each word, the distinct sentences that hold it."""
    counts: Counter[str] = Counter()
    for sentence in set(sentences):
        counts.update(set(WORD.findall(sentence)))
    return counts


def _learn_span_kinds(sides: Sequence[Sequence[str]], source: LanguageProfile, target: LanguageProfile) -> list[str]:
    """Return the kinds of span that translations copy, or that the corpus hardly has; none if it is not prose."""
    step = max(1, len(sides[0]) // _SAMPLE_SIZE)
    sample = list(zip(sides[0][::step], sides[1][::step], strict=True))
    if 2 * sum(any(map(str.isalpha, sentence)) for sentence, _ in sample) < len(sample):
        return []
    totals: Counter[str] = Counter()
    copied: Counter[str] = Counter()
    for sentence, translation in sample:
        spans = find_spans(sentence, source, target)
        totals.update(span.kind for span in spans)
        copied.update(span.kind for span, _ in align_spans(sentence, spans, translation, source, target))
    return [
        kind for kind in SPAN_KINDS if totals[kind] < max(10, len(sample) // 200) or 4 * copied[kind] > totals[kind]
    ]


@functools.cache
def _load_number_format(code: str) -> NumberFormat:
    from babel import Locale, UnknownLocaleError, numbers, units

    try:
        locale = Locale.parse(code.replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        return NumberFormat()
    names = [_OTHER_UNIT_WORDS.get(locale.language, "")]
    for dialect in [locale, Locale("en", "GB")] if locale.language == "en" else [locale]:
        for count in (1, 2):
            names += [units.format_unit(count, unit, locale=dialect) for unit in _UNITS.split()]
            names += [numbers.get_currency_name(name, count, dialect) for name in ("USD", "EUR", "GBP", "CNY", "CHF")]
            for exponent in (3, 6, 9, 12):
                names.append(numbers.format_compact_decimal(count * 10**exponent, format_type="long", locale=dialect))
    words = sorted(set(regex.findall(r"\p{LC}{2,}|\p{Lo}+", " ".join(names).lower())) - {"de", "des", "of"})
    return NumberFormat(numbers.get_group_symbol(locale), numbers.get_decimal_symbol(locale), " ".join(words))


@functools.cache
def _build_script_table() -> tuple[str, str]:
    """Return the punctuation and Traditional characters that Simplified text never uses, and their replacements."""
    from opencc import OpenCC

    characters = [chr(code) for code in range(0x4E00, 0xA000) if not chr(code).encode("gb2312", "ignore")]
    converted = OpenCC("t2s").convert("\n".join(characters)).split("\n")
    pairs = [pair for pair in zip(characters, converted, strict=True) if pair[0] != pair[1] and ord(pair[1]) < 0xA000]
    traditional, simplified = map("".join, zip(*pairs, strict=True))
    return _NARROW + traditional, _WIDE + simplified
