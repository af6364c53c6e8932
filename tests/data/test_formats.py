import bz2
import csv
import datetime
import gzip
import html
import io
import json
import lzma
import pickle
import zipfile

import openpyxl
import pandas
import pyarrow
import pyarrow.parquet
import pytest
from compression import zstd
from datasets import Dataset
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from seq2seq_hf.data import Cleaning, Corpus, files, load_corpora
from seq2seq_hf.errors import UserError
from tests.data.samples import EN_FR, PAIRS, kept, read, tsv

RECORDS = [{"fr": fr, "id": number, "en": en} for number, (en, fr) in enumerate(PAIRS)]
NESTED = [{"id": number, "translation": {"en": en, "fr": fr}} for number, (en, fr) in enumerate(PAIRS)]


def spreadsheet_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def parquet(records):
    stream = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), stream)
    return stream.getvalue()


def workbook(*sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def tmx(units, doctype='<!DOCTYPE tmx SYSTEM "tmx14.dtd">', encoding="utf-8"):
    """`units` map a language to a segment's markup."""
    variants = (
        "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items()) for unit in units
    )
    body = "".join(f"<tu><note>Checked</note>{variant}</tu>\n" for variant in variants)
    return f'<?xml version="1.0" encoding="{encoding}"?>{doctype}\n<tmx><header/><body>{body}</body></tmx>'.encode(
        encoding
    )


UNITS = [{"de-DE": "Text", "FR-fr": fr, "en-US" if index % 2 else "en-GB": en} for index, (en, fr) in enumerate(PAIRS)]
SAME_PAIRS = {
    "memory.tmx": tmx(UNITS),
    "utf-16.tmx": tmx(UNITS, encoding="utf-16"),
    "memory.tmx.gz": gzip.compress(tmx(UNITS)),
    "memory.zip": zipped({"memory.tmx": tmx(UNITS)}),
    "unicode text.txt": tsv(PAIRS, "\r\n").encode("utf-16"),
    "big endian.csv": ("\ufeff" + spreadsheet_text([EN_FR, *PAIRS])).encode("utf-16-be"),
    "packed.tsv.xz": lzma.compress(tsv(PAIRS).encode("utf-16")),
    "packed.tsv.bz2": bz2.compress(tsv(PAIRS).encode()),
    "packed.jsonl.zst": zstd.compress("\n".join(map(json.dumps, RECORDS)).encode()),
    "generic.csv": spreadsheet_text([("Translation", "Sentence"), *(pair[::-1] for pair in PAIRS)]),
    "generic.tsv": tsv([("Word", "Meaning"), *PAIRS]),
    "plain.tsv": tsv(PAIRS),
    "my [1] file.tsv": tsv(PAIRS),
    "mac.tsv": tsv(PAIRS, "\r"),
    "blank rows.tsv": "\n\t\n" + tsv(PAIRS, "\r\n \n"),
    "packed.tsv.gz": gzip.compress(tsv(PAIRS).encode()),
    "fra.txt": tsv((*pair, "CC-BY 2.0 (France)") for pair in PAIRS),
    "fra-eng.zip": zipped({"_about.txt": "About", "fra.txt": tsv(PAIRS), "__MACOSX/._fra.txt": "\0"}),
    "opus.zip": zipped({"README": "x", "a.fr": tsv(p[1:] for p in PAIRS), "a.en": tsv(p[:1] for p in PAIRS)}),
    "tatoeba.tsv": "\ufeff" + tsv(("12", en, "345", fr) for en, fr in PAIRS),
    "ids.tsv": tsv((f"row-{number}", *pair) for number, pair in enumerate(PAIRS)),
    "scores.tsv": tsv((f"1.0{number}", *pair) for number, pair in enumerate(PAIRS)),
    "dates.tsv": tsv((f"2024/01/1{number}", *pair) for number, pair in enumerate(PAIRS)),
    "codes.tsv": tsv(("eng", "fra", *pair) for pair in PAIRS),
    "ids and codes.tsv": tsv(("12", "eng", en, "345", "fra", fr) for en, fr in PAIRS),
    "pasted header.tsv": tsv([("en", "\u200bfr"), *PAIRS]),
    "macros.xlsm": workbook([EN_FR, *PAIRS]),
    "excel.tsv": spreadsheet_text([EN_FR, *PAIRS], delimiter="\t"),
    "bom.csv": "\ufeff" + spreadsheet_text([EN_FR, *PAIRS], quoting=csv.QUOTE_ALL),
    "semicolons.csv": spreadsheet_text([("Anglais", "Français"), *PAIRS], delimiter=";"),
    "tabs.csv": tsv([("SOURCE", "TARGET"), *PAIRS]),
    "headless.csv": spreadsheet_text(PAIRS),
    "title.csv": spreadsheet_text([("Phrases", "2024"), (), ("English words/sentences", "text_fra"), *PAIRS]),
    "order.csv": spreadsheet_text([("source", "fr-FR", " ENGLISH "), *(("web", fr, en) for en, fr in PAIRS)]),
    "one name.csv": spreadsheet_text([("id", "Translation", "English"), *(("1", fr, en) for en, fr in PAIRS)]),
    "flat.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "nested.json": "\r\n\r\n".join(map(json.dumps, NESTED)),
    "list.json.gz": gzip.compress(json.dumps(RECORDS, indent=2).encode()),
    "columns.json": json.dumps({"en": [en for en, _ in PAIRS], "fr": [fr for _, fr in PAIRS]}),
    "pandas.json": pandas.DataFrame(PAIRS, columns=EN_FR).to_json(),
    "pandas.csv": pandas.DataFrame(PAIRS).to_csv(),
    "roles.csv": spreadsheet_text([("原文", "译文"), *PAIRS]),
    "anki.txt": "#separator:tab\n#html:true\n#guid column:1\n#deck column:2\n#tags column:5\n"
    + spreadsheet_text(
        [("x#7)", "My deck", f"<b>{html.escape(en)}</b>", f"{fr}<br>[sound:a.mp3]", "verbs") for en, fr in PAIRS],
        delimiter="\t",
    ),
    "sheets.xlsx": workbook([EN_FR, *PAIRS[:2]], [["A note"]] * 9, [("fr", "en"), *(pair[::-1] for pair in PAIRS[2:])]),
    "flat.parquet": parquet(RECORDS),
    "nested.parquet": parquet(NESTED),
    "book.xlsx": workbook([["Cover"]], [["Phrases"], [], [None, "EN", "FR"], *([None, *pair] for pair in PAIRS)]),
}


@pytest.mark.parametrize("name", SAME_PAIRS)
def test_every_form_gives_the_same_pairs(write, name):
    data = load_corpora([write(name, SAME_PAIRS[name])], EN_FR)
    assert (kept(data), data.report.dropped, data.report.warnings) == (PAIRS, {}, [])


@pytest.mark.parametrize("name", ["order.csv", "nested.json", "flat.parquet", "opus.zip", "one name.csv"])
def test_named_languages_are_honoured_in_reverse(write, name):
    assert read(write(name, SAME_PAIRS[name]), languages=("fr", "en")) == [pair[::-1] for pair in PAIRS]


def test_data_in_memory_becomes_one_dataset():
    more = [("hello", "bonjour"), ("Good night.", "Bonne nuit."), ("Thanks.", "Merci.")]
    dataset = load_corpora([Dataset.from_list(NESTED).with_format("numpy"), more], EN_FR).dataset
    assert dataset.to_list() == [
        {"source": en, "target": fr, "corpus": index} for index, pairs in enumerate([PAIRS, more]) for en, fr in pairs
    ]


@pytest.mark.parametrize(
    "data",
    [
        RECORDS,
        [RECORDS],
        [record | {"split": "train"} for record in RECORDS],
        pandas.DataFrame(RECORDS),
        dict(zip(EN_FR, map(list, zip(*PAIRS, strict=True)), strict=True)),
    ],
)
def test_records_and_frames_are_data_too(data):
    assert kept(load_corpora(data, EN_FR)) == PAIRS


def test_a_misspelt_corpus_is_no_record():
    with pytest.raises(UserError, match="Did you mean 'path'"):
        read({"pth": "a.tsv", "weight": 2})


def test_a_list_of_two_files_is_no_sentence_pair(write):
    files = [str(write(name, tsv([pair[side]] for pair in PAIRS))) for side, name in enumerate(["one.txt", "two.txt"])]
    assert kept(load_corpora([files], EN_FR)) == PAIRS


def test_what_is_passed_over_is_reported(write):
    data = load_corpora(
        write("a.xlsx", workbook([*PAIRS[:2], EN_FR, ("Two_x000D_\nlines", "Deux lignes")], PAIRS)), EN_FR
    )
    assert (kept(data), data.report.dropped) == ([("Two lines", "Deux lignes")], {"above the header": 2})
    assert "sheet Sheet2 was not read" in str(data.report)


def test_anki_attribution_is_ignored_and_a_bad_row_is_reported_by_line(write):
    path = write("fra.txt", '\ufeffGo.\tVa !\tCC-BY 2.0\r\n"Wait.\tAttends.\r\nNo tab here\r\nRun!"\tCours !\r\n')
    data = load_corpora([path], EN_FR)
    assert kept(data) == [("Go.", "Va !"), ('"Wait.', "Attends."), ('Run!"', "Cours !")]
    assert data.report.dropped == {"too few columns": 1}
    assert f"{path}, line 3" in str(data.report)


@pytest.mark.parametrize("first", [("No", "Non"), ("Back", "Retour"), ("English", "Anglais"), ('"Hi."', '"Salut."')])
def test_a_first_pair_is_not_mistaken_for_a_header_or_for_quoting(write, first):
    pairs = [first, *PAIRS[1:]]
    assert read(write("a.tsv", tsv(pairs))) == pairs


def test_a_spreadsheets_quotes_are_recognised_far_down(write):
    pairs = [(f"Room {number}", f"Salle {number}") for number in range(3000)] + PAIRS
    assert read(write("a.tsv", spreadsheet_text(pairs, delimiter="\t"))) == pairs


def test_an_unquoted_comma_drops_the_row_rather_than_shifting_it(write):
    data = load_corpora([write("a.csv", "en,fr\nYes, please.,Oui.\nThanks.,Merci.\nGo.,Va !\n")], EN_FR)
    assert (kept(data), data.report.dropped) == ([("Thanks.", "Merci."), ("Go.", "Va !")], {"too many columns": 1})


@pytest.mark.parametrize(("header", "columns"), [([("b", "a")], ("A", "b")), ([], (2, 1)), ([("fr", "en")], (2, 1))])
def test_columns_can_be_picked(write, header, columns):
    path = write("a.tsv", tsv(header + [pair[::-1] for pair in PAIRS]))
    assert read(Corpus(path=str(path), columns=columns)) == PAIRS


def test_tmx_formatting_codes_are_removed_and_incomplete_units_reported(write):
    unit = {
        "en": "A <bpt>&lt;b&gt;</bpt><hi>red</hi><ept>&lt;/b&gt;</ept> car.<ph>{1}</ph>Stop<!----> &amp; go.",
        "fr": "Une voiture rouge<ph>{1}</ph>. Stop &amp; go.",
    }
    data = load_corpora(write("a.tmx", tmx([unit, {"en": "Alone."}])), EN_FR)
    assert kept(data) == [("A red car. Stop & go.", "Une voiture rouge. Stop & go.")]
    assert data.report.dropped == {"empty side": 1}


def test_tmx_entities_are_not_resolved(write):
    doctype = f'<!DOCTYPE tmx [<!ENTITY other SYSTEM "{write("other.txt", "private").as_uri()}">]>'
    with pytest.raises(UserError, match="&other; is not resolved"):
        read(write("a.tmx", tmx([{"en": "&other;", "fr": "Oui."}], doctype)))


def test_spreadsheet_values_are_read_as_shown_or_reported(tmp_path):
    book = openpyxl.Workbook()
    rows = [("Christmas", datetime.date(2024, 12, 25)), ("half", 0.5), ("true", True), ("Hi.", "#N/A"), ("seven", 7)]
    for row in [EN_FR, *rows, ("a third", 0.1 + 0.2)]:
        book.active.append(row)
    book.active["B3"].number_format = "0%"
    book.save(tmp_path / "a.xlsx")
    data = load_corpora(tmp_path / "a.xlsx", EN_FR)
    assert kept(data) == [("seven", "7"), ("a third", "0.3")]
    assert data.report.dropped == {"a date or formatted value, not text": 3, "spreadsheet error": 1}


def test_max_pairs_reads_the_first_pairs(write):
    assert read(Corpus(path=str(write("a.tsv", tsv(PAIRS))), max_pairs=2)) == PAIRS[:2]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_another_encoding_is_refused_until_it_is_named(write, encoding):
    path = write("a.tsv", tsv(PAIRS).encode(encoding))
    with pytest.raises(UserError, match=r"a\.tsv, line 1: .*--encoding"):
        read(path)
    assert read(path, encoding=encoding) == PAIRS


MISTAKES = {
    "german.tmx": (tmx([{"en": "Hi.", "de": "Hallo."}]), "no unit in both en and fr.* de, en"),
    "cut.tmx": (tmx(UNITS)[:-30], "not TMX"),
    "cut.tsv.xz": (lzma.compress(tsv(PAIRS).encode())[:-30], "Cannot read"),
    "german.csv": ("en,de\nHi.,Hallo.\n", "line 1: no column for 'fr' among en, de.*--columns"),
    "others.tsv": ("Spanish\tGerman\nHola\tHallo\n", "line 1: no column for 'en'"),
    "unknown.csv": ("foo,bar\nHi.,Salut.\n", "line 1: no column for 'en' among foo, bar"),
    "labels.csv": ("Side A,Side B\nHi.,Salut.\n", "line 1: no column for 'en' among Side A, Side B"),
    "twice.csv": ("en,fr,fr\nHi.,Salut.,Coucou.\n", "no separate column for 'fr'"),
    "native.csv": ("English,Deutsch\nHi.,Hallo.\n", "no column for 'fr' among English, Deutsch"),
    "notes.csv": ("English,Notes\nHi.,A greeting.\n", "no column for 'fr' among English, Notes"),
    "origin.csv": ("source,text,French\n" + "".join(f"web,Room {n},Salle {n}\n" for n in range(30)), "such as 'web'"),
    "dev.zip": (zipped({"dev.en": "Hi.", "dev.fr": "Salut.", "train.tsv": ""}), "not hold just one corpus"),
    "lists.jsonl": ('{"en": ["a", "b"], "fr": ["c", "d"]}\n' * 2, r"no column for 'en' among en\[\]"),
    "prose.txt": ("One line.\nAnd, well, another.\nA third.\n", "line 1: only one column"),
    "credits.txt": ("Va !\tCC-BY 2.0\n", "line 1: only one column"),
    "empty.tsv": ("", "is empty"),
    "header.csv": ("en,fr\n", "is empty"),
    "copies.tsv": ("Same.\tSame.\n", "(?s)Cleaning left no pairs.*untranslated: 1"),
    "late.tsv": (b"a\tb\n" * 5000 + b"caf\xe9\tx\n", "line 5001: not utf-8"),
    "quote.csv": ('en,fr\n"Hi.,Salut.\nGo.,Va !\n', "line 2: a quoted cell"),
    "broken.jsonl": ('{"en": "a", "fr": "b"}\n{"en": oops}\n', "line 2: not JSON"),
    "deep.json": ("[" * 100_000, "nested too deeply"),
    "surrogate.jsonl": ('{"en": "\\ud83d", "fr": "b"}', "line 1: .*surrogate"),
    "cut.tsv.gz": (gzip.compress(tsv(PAIRS).encode())[:-9], "Cannot read"),
    "text.xlsx": ("en,fr", "Cannot read"),
    "text.parquet": ("en,fr", "not a whole Parquet file"),
    "two.zip": (zipped({"a.tsv": "", "b.tsv": ""}), r"a\.tsv, b\.tsv"),
    "textedit.rtf": ("{\\rtf1\\ansi\n\\f0 Tea\tTh\\'e9\\\nYes\tOui}", "rtf files are not read"),
    "deck.apkg": (zipped({"collection.anki2": ""}), "apkg files are not read"),
    "pairs.pkl": (pickle.dumps(PAIRS), "is a pickle"),
    "long.tsv": ("a" * 1_000_001, "line 1: over 1,000,000 characters"),
    "lines.tsv.gz": (gzip.compress(b"\n" * 20_000_001, 1), "more than 20,000,000 lines"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_explained(write, name):
    content, message = MISTAKES[name]
    with pytest.raises(UserError, match=message) as error:
        read(write(name, content))
    assert name in str(error.value)


@pytest.mark.parametrize(("name", "message"), [("absent.tsv", "No file"), (".", "is a directory")])
def test_a_path_that_is_no_file_is_explained(tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path / name)


@pytest.mark.parametrize("name", ["bomb.tsv.gz", "bomb.zip", "bomb.xlsx", "bomb.parquet"])
def test_the_size_limit_applies_once_unpacked(write, monkeypatch, name):
    monkeypatch.setattr(files, "MAX_BYTES", 50_000)
    text = b"a\tb\n" * 20_000
    packed = {".gz": gzip.compress(text), "uet": parquet([{"en": "a" * 1000, "fr": "b"}] * 100)}
    with pytest.raises(UserError, match="once unpacked"):
        read(write(name, packed.get(name[-3:], zipped({"a.tsv": text}))))


sentences = st.text("ab é\"',;|\t\n\u2028\\", min_size=1, max_size=8).map(lambda text: f"x{text}y")


@settings(derandomize=True, deadline=None, max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=5), st.sampled_from(",;\t"), st.booleans())
def test_what_a_csv_writer_wrote_is_read_back(write, pairs, delimiter, quote_all):
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    path = write("a.csv", spreadsheet_text([EN_FR, *pairs], delimiter=delimiter, quoting=quoting))
    assert read(path, cleaning=Cleaning.off()) == pairs
