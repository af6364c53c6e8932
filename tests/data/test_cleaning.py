import random

import pytest
from pydantic import ValidationError

from seq2seq_hf.data import Cleaning, load_corpora
from seq2seq_hf.errors import UserError
from seq2seq_hf.text.chinese import to_simplified, to_traditional
from tests.data.samples import EN_FR, EXAMPLE, PAIRS, example_pairs, kept, read, tsv

FAULTY = {
    "empty side": ("Hello.", ""),
    "untranslated": ("Good night.", "GOOD NIGHT."),
    "spreadsheet error": ("Hello.", "#N/A"),
    "too long": ("word " * 300, "mot " * 300),
    "length ratio": ("Hi.", "Cette phrase est beaucoup trop longue pour être la traduction."),
    "duplicate": ("Where  is the cafe\u0301?", "Où est le café\u202f?"),
}


@pytest.mark.parametrize("reason", FAULTY)
def test_a_faulty_pair_is_dropped_and_reported_by_line(write, reason):
    path = write("a.tsv", tsv([*PAIRS, FAULTY[reason]]))
    data = load_corpora([path], EN_FR)
    assert (kept(data), data.report.kept, data.report.dropped) == (PAIRS, len(PAIRS), {reason: 1})
    assert f"{reason}: 1 ({path}, line 7)" in str(data.report)


def test_off_keeps_everything_unchanged():
    pairs = [(en.strip(), fr.strip()) for en, fr in [*PAIRS, *FAULTY.values(), *PAIRS, ("My book.", "我的書.")]]
    assert read(pairs, languages=("en", "zh"), cleaning=Cleaning.off()) == pairs


def test_other_translations_of_a_sentence_are_kept():
    pairs = [("Go.", "Va !"), ("Go.", "En route !"), ("Go away.", "Va !")]
    assert read(pairs) == pairs


def test_the_length_ratio_is_judged_against_the_corpus():
    terse = [(f"This is a rather long English sentence, number {n}.", f"长句{n}。") for n in range(9)]
    as_long = ("Another English sentence.", "这" * 25)
    assert read([*terse, as_long], languages=("en", "zh")) == terse


@pytest.mark.parametrize(
    ("rule", "survivors"),
    [({"max_words": 3}, [1, 2]), ({"max_word_difference": 0.3}, [0, 1]), ({"keep_shortest": 1}, [1])],
)
def test_rules_of_classic_recipes(rule, survivors):
    pairs = [("I don't see the cat.", "Je ne vois pas le chat."), ("Run!", "Cours !"), ("Please.", "S'il te plaît.")]
    assert read(pairs, cleaning=Cleaning(**rule)) == [pairs[index] for index in survivors]


def test_pair_in_two_corpora_stays_in_the_smaller(write):
    data = load_corpora([write("a.tsv", tsv(PAIRS)), write("b.tsv", tsv(PAIRS[:2]))], EN_FR)
    assert [len(pairs) for pairs in data.pairs] == [4, 2]


@pytest.mark.parametrize("error", ["#VALUE!", "#DIV/0!", "#NAME?", "#WERT!", "#¡VALOR!", "#NV", "######", "Err:502"])
def test_spreadsheet_errors_are_dropped_but_hashtags_are_kept(error):
    pairs = [("#summer", "#été"), ("#1!", "N° 1 !")]
    assert read([*pairs, ("Hello.", error)]) == pairs


@pytest.mark.parametrize(("script", "expected"), [("simplified", "这是我的书。"), ("traditional", "這是我的書。")])
def test_chinese_is_brought_to_one_script_and_punctuation(script, expected):
    pairs = [("This is my book.", target) for target in ("這是我的書。", "这是我的书。", "这是我的书.")]
    assert read(pairs, languages=("en", "zh"), cleaning=Cleaning(chinese_script=script)) == [(pairs[0][0], expected)]


@pytest.mark.parametrize("language", ["ja", "zh-TW", "yue"])
def test_only_zh_is_converted(language):
    assert read([("A book.", "「図書館」の書.")], languages=("en", language)) == [("A book.", "「図書館」の書.")]


def test_script_conversion():
    assert to_simplified("他看著顯著的雲。") == "他看着显著的云。"
    assert to_simplified("显著") == "显著"
    assert to_traditional("头发和发现") == "頭髮和發現"


def test_a_misspelt_setting_is_refused():
    with pytest.raises(ValidationError, match="max_word"):
        Cleaning(max_word=3)


def test_the_example_corpus_is_clean():
    report = load_corpora([EXAMPLE], EN_FR).report
    assert (report.kept, report.dropped, report.warnings) == (2500, {}, [])


CHINESE_PAIRS = [(f"This is book {n}.", f"这是第{n}本书。") for n in range(5)]


@pytest.mark.parametrize(
    ("pairs", "languages"),
    [
        (CHINESE_PAIRS, ("zh", "en")),
        ([(f"Дом {n}", f"Talo {n}") for n in range(5)], ("fi", "ru")),
        ([(f"これは{n}冊目の本です。", f"这是第{n}本书。") for n in range(5)], ("zh", "ja")),
    ],
)
def test_swapped_columns_are_exchanged_where_the_script_decides(pairs, languages):
    data = load_corpora([pairs], languages)
    assert kept(data) == [pair[::-1] for pair in pairs] and "swapped" in str(data.report)


@pytest.mark.parametrize(
    ("pairs", "languages", "message"),
    [
        (example_pairs()[:50], ("fr", "en"), "looks swapped"),
        (example_pairs()[:50], ("en", "de"), "de side.* reads like French"),
        (example_pairs()[:50], ("en", "zh"), "zh side.* not in the script of Chinese"),
        (CHINESE_PAIRS, EN_FR, "fr side.* not in the script of French"),
    ],
)
def test_wrong_language_labels_are_refused_unless_allowed(pairs, languages, message):
    with pytest.raises(UserError, match=f"{message}.*refuse_wrong_language"):
        read(pairs, languages=languages)
    assert read(pairs, languages=languages, cleaning=Cleaning(refuse_wrong_language=False)) == pairs


def test_reorder_columns_also_decides_by_common_words():
    pairs = example_pairs()[:50]
    assert read([pair[::-1] for pair in pairs], reorder_columns=True) == pairs


@pytest.mark.parametrize(
    ("languages", "text"),
    [
        (("en", "sr"), "Kuća"),
        (("en", "sr"), "Кућа"),
        (("en", "ru-Latn"), "Dom"),
        (("src", "tgt"), "Дом"),
        (("en-US", "en-GB"), "Home"),
    ],
)
def test_other_scripts_and_labels_of_a_language_are_accepted(languages, text):
    pairs = [(f"House {n}", f"{text} {n}") for n in range(5)]
    assert read(pairs, languages=languages) == pairs


@pytest.mark.parametrize("languages", [("en", "EN"), ("en", "eng"), ("pt-BR", "pt_br")])
def test_two_spellings_of_one_language_are_refused(languages):
    with pytest.raises(UserError, match="are one language"):
        read(PAIRS, languages=languages)


@pytest.mark.parametrize("by_length", [False, True])
@pytest.mark.parametrize("fault", ["lost line", "shuffled"])
def test_misaligned_corpus_is_refused_unless_allowed(fault, by_length):
    pairs = sorted(example_pairs(), key=lambda pair: (len(pair[0]), pair[0])) if by_length else example_pairs()
    assert load_corpora([pairs], EN_FR).report.warnings == []
    sources, targets = map(list, zip(*pairs, strict=True))
    if fault == "shuffled":
        random.Random(0).shuffle(targets)
    else:
        del targets[1000]
    pairs = list(zip(sources, targets, strict=False))
    with pytest.raises(UserError, match="misaligned by line 1," if fault == "lost line" else "misaligned"):
        read(pairs)
    assert "misaligned" in str(load_corpora([pairs], EN_FR, cleaning=Cleaning(refuse_misaligned=False)).report)


@pytest.mark.parametrize("off", [False, None])
def test_false_and_null_each_turn_any_rule_off(off):
    rules = Cleaning(**dict.fromkeys(Cleaning.model_fields, off))
    assert read([("Yes.", "Mais oui, bien sûr."), ("Same", "Same")], cleaning=rules)[1] == ("Same", "Same")
    assert rules == Cleaning.off() and rules.max_word_difference is None
