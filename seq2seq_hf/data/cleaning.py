"""The cleaning rules for sentence pairs."""

from collections.abc import Callable, Iterator

import numpy as np
import regex
from xxhash import xxh3_64_intdigest

from seq2seq_hf.data.pairs import PackedPairs
from seq2seq_hf.data.report import Pair, Report
from seq2seq_hf.data.settings import Cleaning, Languages
from seq2seq_hf.text.chinese import in_script
from seq2seq_hf.text.languages import base_language
from seq2seq_hf.text.typography import normalize

Rule = tuple[str, Callable[[Pair], object]]

# Chinese and Japanese have no spaces: each of their characters counts as a word.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|\w[^\s\p{Han}\p{Hiragana}\p{Katakana}]*")
# Characters added to both lengths, to spare short pairs: "Go." and "En route !" are a good one.
_RATIO_SLACK = 6
# What a spreadsheet shows for a failed formula, in any language (#N/A, #VALUE!, #NOM?), or for a narrow column.
_SPREADSHEET_ERROR = regex.compile(r"#(?:N/[AD]|NV|N/B|GETTING_DATA|[¡¿]?[\p{Lu}/_0]{3,12}[!?]|#{3,})|Err:\d{3}")


def clean_pairs(pairs: PackedPairs, languages: Languages, cleaning: Cleaning, report: Report) -> None:
    """Apply the rules that concern one corpus."""
    pairs.transform("Cleaning", lambda batch: _clean_batch(batch, languages, cleaning, report))
    if cleaning.max_length_ratio and pairs:
        source_lengths, target_lengths = pairs.map_sides("Measuring", len).T
        median_ratio = np.median(np.maximum(target_lengths, 1) / np.maximum(source_lengths, 1))
        ratios = (target_lengths / median_ratio + _RATIO_SLACK) / (source_lengths + _RATIO_SLACK)
        pairs.drop(np.maximum(ratios, 1 / ratios) > cleaning.max_length_ratio, "length ratio", report)


def drop_duplicates(corpora: list[PackedPairs], poems: bool, report: Report) -> None:
    """Keep the first of each pair, or of each poem's text, across `corpora`."""
    sides = np.concatenate(
        [pairs.map_sides("Comparing", lambda text: xxh3_64_intdigest(text.encode())) for pairs in corpora]
    )
    hashes = sides[:, 1] if poems else 3 * sides[:, 0] + sides[:, 1]  # the factor tells a pair from its reverse
    is_duplicate = np.ones(len(hashes), bool)
    is_duplicate[np.unique(hashes, return_index=True)[1]] = False
    for pairs, mask in zip(corpora, np.split(is_duplicate, np.cumsum(list(map(len, corpora)))), strict=False):
        pairs.drop(mask, "duplicate", report)


def keep_shortest(pairs: PackedPairs, count: int, report: Report) -> None:
    mask = np.ones(len(pairs), bool)
    mask[np.argsort(pairs.map_sides("Measuring", len).sum(axis=1), kind="stable")[:count]] = False
    pairs.drop(mask, f"not among the {count:,} shortest", report)


def _clean_batch(pairs: list[Pair], languages: Languages, cleaning: Cleaning, report: Report) -> list[Pair]:
    # A code with a region or script, such as zh-TW, has said what it wants.
    chinese_sides = [side for side, code in enumerate(languages) if code.isalpha() and base_language(code) == "zh"]
    for index, (source, target, file, line) in enumerate(pairs):
        texts = [normalize(source), normalize(target)] if cleaning.normalize else [source, target]
        for side in chinese_sides:
            if cleaning.chinese_script and (text := in_script(texts[side], cleaning.chinese_script)) != texts[side]:
                report.change(f"Chinese brought to {cleaning.chinese_script} script and punctuation", file, line)
                texts[side] = text
        pairs[index] = Pair(texts[0], texts[1], file, line)
    for reason, is_faulty in _get_rules(cleaning):
        pairs = report.without(pairs, reason, is_faulty)
    return pairs


def _get_rules(cleaning: Cleaning) -> Iterator[Rule]:
    if cleaning.drop_empty:
        yield "empty side", lambda pair: not (pair.source and pair.target)
    if cleaning.drop_spreadsheet_errors:
        is_error = _SPREADSHEET_ERROR.fullmatch
        yield "spreadsheet error", lambda pair: is_error(pair.source) or is_error(pair.target)
    if cleaning.drop_copies:
        yield "untranslated", lambda pair: pair.source.casefold() == pair.target.casefold()
    if characters := cleaning.max_characters:
        yield "too long", lambda pair: max(len(pair.source), len(pair.target)) > characters
    if words := cleaning.max_words:
        yield "too many words", lambda pair: _count_words(pair)[1] > words
    if (fraction := cleaning.max_word_difference) is not None:
        yield "word counts differ", lambda pair: _measure_word_difference(pair) > fraction


def _count_words(pair: Pair) -> list[int]:
    return sorted([len(_WORD.findall(pair.source)), len(_WORD.findall(pair.target))])


def _measure_word_difference(pair: Pair) -> float:
    fewer, more = _count_words(pair)
    return (more - fewer) / max(more, 1)
