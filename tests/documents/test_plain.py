import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seq2seq_hf.documents import detect_format, parse_document
from seq2seq_hf.documents.plain import group_paragraphs, split_lines
from seq2seq_hf.errors import UserError
from tests.documents.fakes import copy_text, get_unit_texts, return_constant, reverse_words, translate_document

PARAGRAPH = (
    "The ferry leaves the harbour at dawn and reaches the island before noon. Passengers who want to visit "
    "Saint Brendan's abbey should book a guide in advance. Dr. Okafor runs the tours on Mondays and Fridays."
)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("I want to go\nto the station.", ["I want to go to the station."]),
        ("I want to go\r\nto the station.\r\n", ["I want to go to the station."]),
        ("Meet me at the sta-\ntion", ["Meet me at the station"]),
        ("A well-known inn, a well-\nknown cook.", ["A well-known inn, a well-known cook."]),
        ("It is an Anglo-\nSaxon word that nobody uses.", ["It is an Anglo-Saxon word that nobody uses."]),
        ("My sister lives in\nParis.", ["My sister lives in Paris."]),
        ("> I want to go\n> to the station.", ["I want to go to the station."]),
        ("- Buy some milk\n  and some bread.\n- Go home.", ["- Buy some milk and some bread.", "- Go home."]),
        ("我明天早上想坐火车去北京\n看我的朋友。", ["我明天早上想坐火车去北京看我的朋友。"]),
    ],
)
def test_joins_wrapped_lines(source, expected):
    assert get_unit_texts(source, "text") == expected


@pytest.mark.parametrize(
    "source",
    [
        "HOME\nNEWS\nHELP",
        "milk\neggs\nbrown bread",
        "Dear Sarah,\nThank you for the book.\nBest regards,\nMark",
        "Chapter One\nIt was dark.",
        "The first train of the morning was late again today.\nNobody on the platform seemed to be surprised by it.",
        "Subject: The meeting that we planned for next Tuesday\nFrom: The office of the director of the museum.",
        "name\tprice\nmug\tten euros.",
        "Things to do\n- wash the car.\n- feed the cat.",
    ],
)
def test_keeps_separate_lines_separate(source):
    assert get_unit_texts(source, "text") == source.split("\n")


def test_lines_format_never_joins():
    assert get_unit_texts("I want to go\nto the station.", "lines") == ["I want to go", "to the station."]


@pytest.mark.parametrize("width", range(44, 80, 5))
def test_wraps_translation_to_source_width(width):
    source = textwrap.fill(PARAGRAPH, width, initial_indent="  ", subsequent_indent="  ") + "\n"
    assert get_unit_texts(source, "text") == [PARAGRAPH]
    output = translate_document(source, "text", return_constant("un mot " * 60 + "final."))
    assert output.split() == ("un mot " * 60 + "final.").split()
    assert all(line.startswith("  ") and len(line) <= width for line in output.splitlines())


def test_short_lines_keep_their_count():
    output = translate_document("I want to go\r\nto the station.", "text", return_constant("Je veux aller à la gare."))
    assert output == "Je veux\r\naller à la gare."


def test_wraps_chinese_by_display_width():
    output = translate_document(textwrap.fill(PARAGRAPH, 50), "text", return_constant("渡轮清晨离港，" * 12))
    assert all(len(line) <= 25 and not line.startswith("，") for line in output.splitlines())


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("open the <b>door</b>", "<b>door</b> the open"),
        ("a **blue** shirt", "shirt **blue** a"),
        ("read [the guide](https://example.org/a_b) now", "now [guide the](https://example.org/a_b) read"),
        ("run `make test` on <file> today", "today <file> on `make test` run"),
        ("<li>red mug</li><li>green cup</li>", "<li>mug red</li><li>cup green</li>"),
    ],
)
def test_projects_incidental_markup(source, expected):
    assert translate_document(source, "lines", reverse_words) == expected


def test_decodes_incidental_entities():
    assert get_unit_texts("I can&rsquo;t swim &amp; dive.", "text") == ["I can’t swim X dive."]


@given(
    st.text(st.sampled_from([*"ab A.-,*<>/`[]()&;\t\r\n\n", "\U000f0000", "中"])), st.sampled_from(["text", "lines"])
)
def test_identity_returns_source(source, format):
    assert translate_document(source, format, copy_text) == source


def test_paragraphs_translate_as_the_whole_text():
    source = f"Title\n\n{textwrap.fill(PARAGRAPH, 60)}\n \n{textwrap.fill(PARAGRAPH, 45)}"
    paragraphs = list(group_paragraphs(split_lines(source)))
    assert len(paragraphs) == 3
    assert "".join(translate_document(text, "text") for text in paragraphs) == translate_document(source, "text")


@pytest.mark.parametrize(
    ("name", "expected"),
    [("a.TXT", "text"), ("LICENSE", "text"), ("a.b.md", "markdown"), ("a.pot", "po"), ("news.en", "lines")],
)
def test_detects_format(name, expected):
    assert detect_format(name, "en") == expected


@pytest.mark.parametrize("suffix", ["csv", "docx", "json", "pdf", "pl"])
def test_refuses_other_formats_by_name(suffix):
    with pytest.raises(UserError, match=suffix.upper()):
        detect_format(f"shop.{suffix}", "en")
    with pytest.raises(UserError, match=suffix):
        parse_document("", suffix, "fr")
