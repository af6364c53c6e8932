import openpyxl
import pytest

from seq2seq_hf.documents import Glossary
from seq2seq_hf.errors import UserError
from tests.documents.fakes import copy_text, reverse_words, translate_document

TERMS = {"mug": "chope", "red mug": "tasse rouge", "Windows": None, "IT": "DSI", "Node.js": "", "茶杯": "cup"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a mug, a red mug, mugs", "a chope, a tasse rouge, mugs"),
        ("Mug sale. Red Mug", "Chope sale. Tasse rouge"),
        ("a red\nmug here.", "a tasse\nrouge here."),
        ("it is IT", "it is DSI"),
        ("我的茶杯很大", "我的cup很大"),
        ("https://a.org/mug mug@a.org {mug} mug.png", "https://a.org/mug mug@a.org {mug} mug.png"),
    ],
)
def test_replaces_whole_terms(source, expected):
    assert translate_document(source, "text", copy_text, TERMS) == expected


def test_kept_terms_are_not_translated():
    assert translate_document("Windows windows Node.js.", "text", glossary=TERMS) == "Windows WINDOWS Node.js."


def test_terms_keep_their_markup_and_are_escaped():
    output = translate_document("a <b>mug</b> or <code>mug</code>", "html", reverse_words, {"mug": "R&D <mug>"})
    assert output == "<code>mug</code> or <b>R&amp;D &lt;mug&gt;</b> a"


def test_term_across_tags_keeps_valid_nesting():
    output = translate_document("a <b>red</b> <i>mug</i> here", "html", copy_text, TERMS)
    assert output == "a <b>tasse rouge</b><i></i> here"


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ('mug,"chope, grande"\nAcme\n', "utf-8"),
        ('en,fr\r\nmug,"chope, grande"\r\nAcme,\r\n,\r\n', "utf-8-sig"),
        ("sep=;\nSource;Target\nmug ; chope, grande\nAcme;Acme\n", "utf-8"),
        ("My terms\t\t\nFrançais\tEnglish\tNote\nchope, grande\tmug\tcups\n\tAcme\t\n", "utf-8"),
        (";mug;chope, grande;\n;Acme;;\n", "utf-8"),
    ],
)
def test_reads_spreadsheet_exports(content, encoding, tmp_path):
    (tmp_path / "terms.csv").write_bytes(content.encode(encoding))
    glossary = Glossary.from_file(tmp_path / "terms.csv", "en", "fr")
    assert len(glossary) == 2
    assert translate_document("a mug by Acme", "text", glossary=glossary) == "A chope, grande BY Acme"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_encoding_does_not_garble_utf8(encoding, tmp_path):
    (tmp_path / "terms.csv").write_bytes("mug;chope à thé".encode(encoding))
    glossary = Glossary.from_file(tmp_path / "terms.csv", "en", "fr", "cp1252")
    assert translate_document("a mug", "text", glossary=glossary) == "A chope à thé"


def test_reads_workbook(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["mug", "chope"])
    workbook.save(tmp_path / "terms.xlsx")
    assert (
        translate_document("a mug", "text", glossary=Glossary.from_file(tmp_path / "terms.xlsx", "en", "fr"))
        == "A chope"
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("mug,chope\nmug,tasse", "both 'chope' and 'tasse'"),
        ("cup,tasse\nmug,chope, grande", "Row 2 .* more than two columns"),
        ("cup,tasse\n,chope", "Row 2 .* no term"),
        ("English,German\nmug,Becher", "English, German, but en and fr"),
        ('mug,"chope', "quotation mark"),
    ],
)
def test_refuses_ambiguous_rows(content, message):
    with pytest.raises(UserError, match=message):
        Glossary.from_text(content, "en", "fr")
