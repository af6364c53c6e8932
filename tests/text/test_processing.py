"""The guarantees of the text path hold whatever the model writes."""

import itertools
import json
import random
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seq2seq_hf.text.processing import preprocess_sentence
from seq2seq_hf.text.spans import MARKERS, NUMBER_FLAG
from tests.text.factories import create_rules, translate_with

CASES = json.loads(Path(__file__).with_name("span_cases.json").read_text(encoding="utf-8"))
EN_DE = create_rules("en", "de")
COPIED = ["https://example.org/a_(b)?c=1", "zoe@example.org", "%1$s", "{name}", "__id__", "$user", "\U000f0001"]


def copy_input(text):
    return re.sub(f"{NUMBER_FLAG}[^{MARKERS}]*", "", text)


def create_faulty_model(seed):
    """A model that drops, repeats and invents markers, brackets and quotes."""
    rng = random.Random(seed)
    pieces = [*MARKERS[:4], NUMBER_FLAG, " ", " ", "wort", "(", ")", "[", "„", "“", '"', ".", ","]
    return lambda text: "x " + "".join(rng.choices(pieces, k=rng.randrange(12))) + " x."


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"][:30])
def test_spans_and_their_copies(case):
    spans = preprocess_sentence(case["text"], create_rules(case["source"], case["target"])).spans
    assert [span.copy for span in spans] == case["copies"]


@given(st.lists(st.sampled_from(COPIED), unique=True, min_size=1), st.integers(0, 999))
def test_each_link_and_placeholder_arrives_once(spans, seed):
    output = translate_with(create_faulty_model(seed), f"Send {' and '.join(spans)} now.", EN_DE)
    assert [output.count(span) for span in spans] == [1] * len(spans)
    assert not re.search(r"(?:c=1|@example.org|user)\w|\w(?:https|zoe)", output)
    assert not set(output) & {NUMBER_FLAG, *MARKERS}


@given(
    st.lists(st.tuples(st.decimals(0, 10**9, places=2), st.sampled_from(["mg", "km/h", "%", "€"])), max_size=12),
    st.integers(0, 999),
)
def test_each_number_keeps_its_value_and_unit(quantities, seed):
    text = "Take " + " and ".join(f"{value:,} {unit}" for value, unit in quantities)
    found = re.findall(r"(\d[\d.]*,\d\d) (mg|km/h|%|€)", translate_with(create_faulty_model(seed), text, EN_DE))
    actual = [(digits.replace(".", "").replace(",", "."), unit) for digits, unit in found]
    assert sorted(actual) == sorted((str(value), unit) for value, unit in quantities)


@given(
    st.sampled_from(['He said "no" (twice).', '"Go home. It is late. Sleep."', "It is (late. Go home) now.", "Hi."]),
    st.integers(0, 9999),
)
def test_brackets_and_quotes_balance(text, seed):
    output = translate_with(create_faulty_model(seed), text, EN_DE)
    assert '"' not in output
    for opening, closing in ("„“", "()", "[]"):
        depths = [0, *itertools.accumulate((mark == opening) - (mark == closing) for mark in output)]
        assert min(depths) == depths[-1] == 0


@given(
    st.lists(st.sampled_from([*"aZé19 .,!?-_@/:<>$中。\n", "http://", "🙂", "\ue000", "\ue002", " Word"]), max_size=25)
)
def test_no_letter_or_digit_is_dropped(parts):
    text = "".join(parts)
    output = translate_with(copy_input, text, create_rules("en", "en"))
    assert re.findall(r"[^\W_]|\n", output.lower()) == re.findall(r"[^\W_]|\n", text.lower())


def test_an_empty_output_gives_the_source():
    assert translate_with(lambda _: "", "It is 5 km. Go on.", EN_DE) == "It is 5 km. Go on."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She bought some ﬂowers.", "She bought some flowers."),
        ("Don’t “go”", 'Don\'t "go"'),
        ("He said, “She said “go” twice.”", "He said, \"She said 'go' twice.\""),
        ("THE TRAIN IS LATE", "The train is late"),
        ("The WHO says to reuse the bay.", "The WHO says to reuse the bay."),
        ("Take 5 mg.", f"Take {NUMBER_FLAG}5 mg{MARKERS[0]}."),
    ],
)
def test_model_input(text, expected):
    assert preprocess_sentence(text, EN_DE).model_input == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('He said: "Go home. It is late." Then he left.', "He said: « Go home. It is late. » Then he left."),
        ('"Go home. Now," he said, "or else. Please."', "« Go home. Now, » he said, « or else. Please. »"),
        ("★★★ HELLO <b>YOU</b> 🙂", "★★★ HELLO <b>YOU</b> 🙂"),
        ("\t- Pay 2.5 euros.\r\n  2. 1,000.50\n", "\t- Pay 2,5 euros.\r\n  2. 1\u202f000,50\n"),
    ],
)
def test_layout_survives(text, expected):
    assert translate_with(copy_input, text, create_rules("en", "fr")) == expected


def test_copied_numbers_never_run_into_other_digits():
    assert translate_with(lambda _: "\ue001,\ue0020 Jahre", "From 3 to 5 years", EN_DE) == "3, 5 0 Jahre"


@pytest.mark.parametrize("unit", ["🇫🇷", "\u0301\u0316", "a.", "1,", "(", '"', "a-", "a@", "word ", "<a ", "1 ", "! "])
def test_a_long_run_is_split_into_bounded_inputs_and_kept(unit):
    inputs = []
    output = translate_with(lambda text: inputs.append(text) or copy_input(text), f"See a{unit * 3000}a now", EN_DE)
    assert max(len(text.split()) for text in inputs) <= 150
    assert output.startswith("See")
    assert output.endswith("now")
