import io
import shutil
import subprocess

import pytest
from babel.messages.pofile import escape, read_po
from hypothesis import given
from hypothesis import strategies as st

from seq2seq_hf.errors import UserError
from tests.documents.fakes import copy_text, get_unit_texts, return_constant, reverse_words, translate_document

TEMPLATE = r"""# A comment.
#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: shop 1.0\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#: shop.c:1
msgid "Keep"
msgstr   "Gar"
"der"

#. A hint
#| msgid "Old"
msgctxt "menu"
msgid "Open \"it\""
msgstr ""

#, c-format
msgid "%d file in %s\n"
msgid_plural "%d files in %s\n"
msgstr[0] ""
msgstr[1] ""

#, python-format
msgid "%s has 5%% of %d"
msgstr ""

#, python-brace-format
msgid "Hello {name}"
msgstr ""

msgid "Red \033 text"
msgstr ""

#~ msgid "Gone"
#~ msgstr ""
"""


def read_catalog(source):
    return read_po(io.StringIO(source), abort_invalid=True)


def translate_message(source, translate_text):
    output = translate_document(f'msgid {escape(source)}\nmsgstr ""\n', "po", translate_text)
    return read_catalog(output)[source].string


def test_fills_empty_entries_and_marks_them_fuzzy():
    output = translate_document(TEMPLATE, "po", language="de")
    catalog = read_catalog(output)
    assert '#: shop.c:1\nmsgid "Keep"\nmsgstr   "Gar"\n"der"\n' in output
    assert '#. A hint\n#, fuzzy\n#| msgid "Old"\nmsgctxt "menu"' in output
    assert r'msgstr "rED \033 TEXT"' in output
    assert output.endswith('#~ msgid "Gone"\n#~ msgstr ""\n')
    assert catalog.get('Open "it"', "menu").string == 'oPEN "IT"'
    assert catalog["%d file in %s\n"].string == ("%d FILE IN %s\n", "%d FILES IN %s\n")
    assert [message.id for message in catalog if not message.fuzzy] == ["Keep"]
    assert (catalog.locale_identifier, catalog.charset, catalog.plural_expr) == ("de", "utf-8", "(n != 1)")
    assert translate_document(output, "po", reverse_words, language="de") == output


def test_language_without_plural_gets_one_form():
    catalog = read_catalog(translate_document(TEMPLATE, "po", language="zh-CN"))
    assert catalog["%d file in %s\n"].string == ("%d FILES IN %s\n",)


def test_keeps_existing_plural_form():
    source = TEMPLATE.replace('msgstr[0] ""', 'msgstr[0] "un"')
    assert read_catalog(translate_document(source, "po"))["%d file in %s\n"].string[:2] == ("un", "%d FILES IN %s\n")


def test_reordered_arguments_stay_valid():
    catalog = read_catalog(translate_document(TEMPLATE, "po", reverse_words))
    assert catalog["%d file in %s\n"].string[0] == "%2$s in file %1$d\n"
    assert catalog["%s has 5%% of %d"].string == "%s of %% 5 has %d"


def test_numbers_arguments_on_every_line():
    source = '#, c-format\nmsgid "Move `%s\' to `%s\'\\n\\n%d"\nmsgstr ""\n'
    (_, message) = read_catalog(translate_document(source, "po", reverse_words))
    assert message.string == "' %2$s ` to ' %1$s ` Move\n\n%3$d"


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext is not installed")
@pytest.mark.parametrize("language", ["fr", "zh"])
@pytest.mark.parametrize("translate_text", [reverse_words, return_constant('50 % "x" \\')])
@pytest.mark.parametrize("source", [TEMPLATE, TEMPLATE.replace("\n", "\r\n"), TEMPLATE.partition("\n\n")[2]])
def test_passes_msgfmt(source, translate_text, language, tmp_path):
    (tmp_path / "a.po").write_bytes(translate_document(source, "po", translate_text, language=language).encode())
    command = ["msgfmt", "--check", "--use-fuzzy", "a.po"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("E&xit", "Quitter", "&Quitter"),
        ("Save _As", "Enregistrer sous", "_Enregistrer sous"),
        ("&File…", "文件…", "文件(&F)…"),
    ],
)
def test_moves_accelerator(source, target, expected):
    assert get_unit_texts(f'msgid "{source}"\nmsgstr ""', "po") == [source.replace("&", "").replace("_", "")]
    assert translate_message(source, return_constant(target)) == expected


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (TEMPLATE.replace("Language: ", "Language: de"), "Language header is 'de'"),
        (TEMPLATE.replace('"Keep"', '"Keep'), "Line 11"),
        ("Red mug,19.99", "Line 1"),
        ('\nmsgid "Hi"\n', "Line 2.*missing msgstr"),
    ],
)
def test_refuses_invalid_catalog(source, message):
    with pytest.raises(UserError, match=message):
        translate_document(source, "po")


@given(st.lists(st.sampled_from([*'"\\\n\t &_.', "Go", " on", "%s", "%%", "{0}", "<b>", "</b>"]), min_size=1))
def test_identity_copies_source_string(pieces):
    assert translate_message("".join(pieces), copy_text) == "".join(pieces)
