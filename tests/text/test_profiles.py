import pytest

from seq2seq_hf.text.processing import TextRules, find_all_spans, preprocess_sentence
from seq2seq_hf.text.profile import SPAN_KINDS
from seq2seq_hf.text.profile_learning import learn_profiles
from seq2seq_hf.text.span_alignment import align_spans
from tests.text.factories import ALPHABET, create_rules


def learn_rules(pairs, languages=("en", "fr")):
    return TextRules(*learn_profiles(languages, list(zip(*pairs, strict=True))), ALPHABET)


def find_copies(text, rules):
    return [span.copy for span in find_all_spans(text, rules)]


def test_typography_is_that_of_the_corpus():
    rules = learn_rules([("L’eau « bleue »", 'The "blue" water')], ("fr", "en"))
    assert preprocess_sentence('l\'eau "verte"', rules).model_input == "L’eau « verte »"


@pytest.mark.parametrize(
    "change_case", [str.upper, str.lower, str.title, str, lambda text: text.replace("voit", "VOIT")]
)
def test_a_model_of_tidy_sentences_reads_words_in_their_usual_form(change_case):
    rules = learn_rules([(f"Ma sœur voit {count} TGV à Lyon", "My sister") for count in range(10)], ("fr", "en"))
    prepared = preprocess_sentence(
        change_case("Ma soeur voit Lyon"), TextRules(rules.source, rules.target, [" Ma", *ALPHABET])
    )
    assert prepared.model_input == "Ma sœur voit Lyon"


def test_traditional_input_is_simplified():
    assert preprocess_sentence("這是書", learn_rules([("这是我的书", "My book")], ("zh", "en"))).model_input == "这是书"


def test_only_frequent_words_are_listed_and_other_capitalized_words_are_names():
    pairs = [(f"Ask Tom {count} times.", f"Demande {count} fois à Tom.") for count in range(40)]
    rules = learn_rules([*pairs, *[("Ask Quill.", "Demande à Quill.")] * 9])
    assert rules.source.masking.words == "Ask Tom times"
    assert find_copies("Call Quill, Tom and Jean-Luc O'Neil.", rules) == ["Quill", "Jean-Luc O'Neil"]


def test_case_variants_of_a_rare_word_do_not_add_up():
    rules = learn_rules([(f"Write {count} to Kowal, KOWAL or kowal.", "Écris.") for count in range(4)])
    assert rules.source.masking.words == ""


def test_a_german_compound_is_no_name():
    rules = create_rules("de", "en", words="das hat Haus Fenster Garten", names="all")
    assert find_copies("Das Küchenfenster hat Łukasik.", rules) == ["Łukasik"]


def test_a_corpus_about_numbers_copies_nothing():
    assert not learn_rules([("12", "twelve"), ("7", "seven")]).source.masking.kinds
    assert learn_rules([("12 cats", "12 chats")]).source.masking.kinds == list(SPAN_KINDS)


def test_a_kind_of_span_that_the_corpus_translates_is_not_copied():
    rules = learn_rules([(f"Tengo {count} traba7os.", f"I have {count} jobs.") for count in range(30)], ("es", "en"))
    assert find_copies("Tengo 3 traba7os.", rules) == ["3"]


def test_the_currency_of_a_scaled_amount_is_copied_unless_the_corpus_translates_it():
    pairs = [(f"It costs ${count} million.", f"Cela coûte {count} millions de dollars.") for count in range(30)]
    assert find_copies("Pay $3 million.", learn_rules(pairs[:2])) == ["$3"]
    assert find_copies("Pay $3 million.", learn_rules(pairs)) == ["3"]


@pytest.mark.parametrize(
    ("languages", "source", "target", "expected"),
    [
        ("en fr", "At 5:30 p.m. on May 5", "Le 5 mai à 17 h 30", ["17 h 30", "5"]),
        (
            "en fr",
            "Pay $20 or 50% for 5 km",
            "20 dollars ou 50 pour cent pour 5 km",
            ["20 dollars", "50 pour cent", "5 km"],
        ),
        ("en fr", "Pay 3 dollars for 7 mg", "3 $ pour 7 doses", ["3"]),
        ("en zh", "On March 3, 5 million ran 10 km", "3月3日，500万人跑了10公里", ["3", "500万", "10公里"]),
        ("zh en", "500万人付了20美元", "5 million paid $20", ["5 million", "20"]),
    ],
)
def test_a_marker_covers_a_unit_on_both_sides_or_on_neither(languages, source, target, expected):
    rules = create_rules(*languages.split())
    pairs = align_spans(source, find_all_spans(source, rules), target, rules.source, rules.target)
    assert [target[span.start : span.end] for _, span in pairs] == expected
