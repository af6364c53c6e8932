"""The tabs' handlers, without a server."""

import base64
import io
import shutil
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from seq2seq_hf.errors import UserError
from seq2seq_hf.ui import lesson
from seq2seq_hf.ui.catalog import Catalog
from seq2seq_hf.ui.markup import remove_flags
from seq2seq_hf.ui.train_tab import FROM_SCRATCH, TrainTab
from seq2seq_hf.ui.training_data import DataForm
from seq2seq_hf.ui.translate_tab import TranslateTab
from tests.toys import ROOT, example_pairs

PIECES = ["Hello", "the red car", "Zoë", "1,188.50", "🙂", "<b>", "</b>", "&amp;", ". ", "? ", " ", "\n", "\n\n", "- "]


@pytest.fixture(scope="module")
def tab():
    return TranslateTab(Catalog(["en-fr", "en-de"]))


def encode_file(name, content):
    return {"name": name, "content": base64.b64encode(content).decode()}


def translate_document(tab, name, content):
    return tab.translate_document({"file": encode_file(name, content), "job_id": "1"}, False)


@pytest.mark.parametrize(
    ("name", "content", "expected_name"),
    [
        ("notes.md", b"# Hello", "notes.fr.md"),
        ("movie.en.vtt", b"WEBVTT\n\n00:01.000 --> 00:02.000\nHello.\n", "movie.fr.vtt"),
        ("app.pot", b'msgid "Hello"\nmsgstr ""\n', "app.fr.po"),
        ("corpus.en", b"Hello.", "corpus.fr"),
        ("../README", "Hello.".encode("utf-16"), "README.fr.txt"),
    ],
)
def test_download_is_named_for_its_language_and_format(tab, name, content, expected_name):
    assert translate_document(tab, name, content)["name"] == expected_name


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("letter.docx", b"PK\x03\x04\0\0", "letter.docx is not a text file"),
        ("photo.txt", b"\x89PNG\r\n\x1a\n\0\0", "photo.txt is not a text file"),
        ("prices.csv", b"Red mug,19.99", "CSV format"),
        ("empty.txt", b" \n", "has no text"),
        ("large.txt", b"a " * 500_001, "over 1,000,000 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_document_is_refused_by_name(tab, name, content, message):
    with pytest.raises(UserError, match=message):
        translate_document(tab, name, content)


def test_cancelled_document_stops_and_frees_its_slot(tab, monkeypatch):
    def translate(text, to, progress, **options):
        progress(1, 4)
        assert tab.get_document_progress({"job_id": "1"}, False) == 0.25
        tab.cancel_document({"job_id": "1"}, False)
        progress(2, 4)

    monkeypatch.setattr(tab._catalog.entries[0].translator, "translate", translate)
    for _ in range(10):
        with pytest.raises(UserError, match="cancelled"):
            translate_document(tab, "a.txt", b"Hello.")


def test_workbook_is_a_glossary(tab):
    workbook, stream = Workbook(), io.BytesIO()
    workbook.active.append(["car", "bagnole"])
    workbook.active["XFD1048576"].number_format = "0"  # a stray format must not make the sheet huge
    workbook.save(stream)
    payload = {"text": "I sold my car.", "glossary_file": encode_file("terms.xlsx", stream.getvalue())}
    assert "bagnole" in tab.translate_text(payload, False)["text"]


def test_words_link_to_the_source_through_a_pivot(tab):
    text = "Ma sœur a une voiture rouge."
    result = tab.translate_text({"text": text, "direction": "fr-de"}, False)
    links = {
        result["text"][slice(*target)]: [text[slice(*span)] for span in spans] for target, spans in result["links"][0]
    }
    assert "sœur" in links["Schwester"] and "rouge" not in links["Schwester"]


@settings(max_examples=30)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join).filter(str.strip))
def test_links_are_ordered_and_inside_their_texts(tab, text):
    result = tab.translate_text({"text": text, "strategy": "Greedy"}, False)
    links = [link for links in result["links"] for link in links]
    sources = sorted({span for link in links for span in link.sources})
    for spans, length in ((sources, len(text)), ([link.target for link in links], len(result["text"]))):
        offsets = [0, *(offset for span in spans for offset in span), length]
        assert all(first <= second for first, second in pairwise(offsets))


@pytest.mark.parametrize(
    ("text", "direction", "expected"),
    [
        ("Je voudrais un café avec du lait.", "en-fr", "fr"),
        ("Je voudrais un café avec du lait.", "en-de", "fr"),
        ("Ich möchte einen Kaffee mit Milch, bitte.", "en-fr", "de"),
        ("I would like a coffee with milk.", "fr-de", "en"),
        ("I would like a coffee with milk.", "en-fr", None),
    ],
)
def test_other_language_is_detected(tab, text, direction, expected):
    assert tab.translate_text({"text": text, "direction": direction}, False)["detected_language"] == expected


def test_runs_are_listed_only_for_local_requests(tmp_path):
    shutil.copytree(ROOT / "seq2seq_hf/pretrained/en-fr", tmp_path / "mine")
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged/config.json").write_text("{")
    tab, payload = TranslateTab(Catalog([], tmp_path)), {"text": "Hi.", "direction": "English → French (runs/mine)"}
    assert {route["model"] for route in tab.list_routes({}, True)} == {"runs/mine"}
    assert tab.translate_text(payload, True)["text"]
    assert tab.list_routes({}, False) == []
    with pytest.raises(UserError, match="There is no translator"):
        tab.translate_text(payload, False)


def test_aligned_uploads_are_one_corpus(tmp_path):
    for language, lines in zip(("en", "fr"), zip(*example_pairs(30), strict=True), strict=True):
        (tmp_path / language).mkdir()
        (tmp_path / language / f"train.{language}").write_text("\n".join(lines), encoding="utf-8")
    assert "Kept 30 of 30" in DataForm(list(map(str, tmp_path.glob("*/train.*"))), "en", "fr").build_preview().html


def test_columns_are_labelled_chosen_and_swapped(tmp_path):
    rows = [f'{index},"{target}","{source}"' for index, (source, target) in enumerate(example_pairs(30))]
    (path := tmp_path / "pairs.csv").write_text("\n".join(["id,French,English", *rows]), encoding="cp1252")
    assert "Encoding list" in DataForm([str(path)], "en", "fr").build_preview().html
    preview = DataForm([str(path)], "en", "fr", encoding="cp1252").build_preview()
    assert (preview.column_labels, preview.columns) == (["1: id", "2: French", "3: English"], (3, 2))
    assert TrainTab(Catalog([], tmp_path)).swap_columns([str(path)], "en", "fr", 0, 0, "cp1252") == (2, 3)
    assert "Kept 30 of 30" in DataForm([str(path)], "fr", "en", 2, 3, "cp1252").build_preview().html


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "../elsewhere"}, "name has up to 80"),
        ({"base": "someone/model"}, "Choose what to start from"),
        ({"minutes": 121}, "at most 120"),
        ({"minutes": 0}, "minutes is 0"),
        ({"files": ["/missing/pairs.tsv"]}, "pairs.tsv is no longer on the server"),
        ({"target": "de"}, "Upload pairs in these languages"),
    ],
)
def test_bad_training_settings_start_nothing(tmp_path, changes, message):
    values = {
        "name": "",
        "base": FROM_SCRATCH,
        "both": False,
        "minutes": 1,
        "files": None,
        "source": "en",
        "target": "fr",
    }
    tab = TrainTab(Catalog([], tmp_path))
    assert message in tab.start_training(*(values | changes).values())
    assert tab._job is None


def test_lesson_runs_differ_only_in_attention(tmp_path):
    first, second = (lesson.build_lesson_settings(tmp_path, name) for name in lesson.ATTENTION_BY_LABEL.values())
    assert first["model"].pop("attention") != second["model"].pop("attention")
    assert first == second and "minutes" not in first


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("a.txt: not utf-8 text. Name it with --encoding: cp1252, for example.", "a.txt: not utf-8 text. Choose its"),
        ("No column for 'en'. Pick two with --columns (--columns 1,2).", "No column for 'en'. Choose two columns."),
        ("It is misaligned. Pass --no-clean to use it.", "It is misaligned."),
        ("Give both --source and --target.", "Give both source and target."),
    ],
)
def test_messages_name_no_flag(message, expected):
    assert remove_flags(message).startswith(expected) and "--" not in remove_flags(message)
