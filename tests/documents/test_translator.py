"""Documents through the shipped models and the command line."""

import io
import pickle
import signal
import subprocess
import sys
import time
import warnings

import lxml.html
import pytest

from seq2seq_hf import LanguageWarning, Translator, UserError
from seq2seq_hf.cli import main
from seq2seq_hf.text.lines import MAX_LINE_CHARACTERS, decode_lines
from seq2seq_hf.translation import files
from tests.toys import COMMAND, example_pairs

pytestmark = pytest.mark.filterwarnings("error::seq2seq_hf.LanguageWarning")


@pytest.fixture(scope="module")
def english_chinese():
    return Translator.from_pretrained("en-zh")


@pytest.fixture(scope="module")
def french_german():
    return Translator.from_pretrained("fr-de")


@pytest.fixture
def run_translate(capsys, monkeypatch, tmp_path):
    def run_translate(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as exit_info:
            main(["translate", *arguments])
        return exit_info.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run_translate


def test_wrapped_sentence_translates_as_unwrapped(shipped):
    output = shipped.translate("I want to go\nto the sta-\ntion.")
    assert output.split() == shipped.translate("I want to go to the station.").split()
    assert output.count("\n") == 2
    lines = ["I want to go\n", "to the station."]
    assert shipped.translate("".join(lines), format="lines") == "".join(shipped.translate(lines))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("He bought a <b>blue</b> shirt.", "bleu"),
        ("Please open the <b>door</b>.", "porte"),
        ("I can&rsquo;t find my <b>keys</b> today.", "clé"),
        ("It is late. <b>My sister</b> has a black cat.", "Ma sœur"),
    ],
)
def test_markup_surrounds_translated_words(shipped, source, expected):
    element = lxml.html.fromstring(shipped.translate(f"<p>{source}</p>", format="html"))
    assert element.text_content() == shipped.translate(lxml.html.fromstring(source).text_content())
    assert element[0].text.startswith(expected[:2]) and len(element[0].text.split()) == len(expected.split())


def test_glossary_terms_arrive(shipped, french_german):
    glossary = {"widget": "bidule", "Red Hat": None}
    output = shipped.translate("The widget is broken, so Red Hat sent a new widget.", glossary=glossary)
    assert (output.count("bidule"), output.count("Red Hat")) == (2, 1)
    assert "Dingsda" in french_german.translate("Le bidule est sur la table.", glossary={"bidule": "Dingsda"})


def test_details_spell_out_placeholders(shipped):
    arguments = {"text": "Run `make` on the **new**\nwidget.", "format": "markdown", "glossary": {"widget": "bidule"}}
    result = shipped.translate_detailed(**arguments)
    assert result.text == shipped.translate(**arguments)
    (sentence,) = result.sentences
    assert sentence.source == "Run `make` on the new widget."
    assert {"`make`", "bidule"} <= {word.text for word in sentence.words}


def test_reversed_pair_defaults_to_english(shipped):
    translator = Translator.from_pretrained("fr-en")
    assert translator.directions == [("fr", "en"), ("en", "fr")]
    assert translator.translate("Il pleut.") == shipped.translate("Il pleut.", "en")


def test_pair_pivots_through_english(shipped, french_german):
    assert french_german.directions == [("fr", "de"), ("de", "fr")]
    english = shipped.translate("Le chat est noir.", "en")
    expected = Translator.from_pretrained("en-de").translate(english)
    assert pickle.loads(pickle.dumps(french_german)).translate("Le chat est noir.") == expected
    assert "<b>Katze</b>" in french_german.translate("Le <b>chat</b> est noir.", format="html")
    with pytest.raises(UserError, match="No language links"):
        Translator.chain(shipped, shipped)


def test_accepts_regional_codes(shipped, english_chinese):
    assert shipped.direction("fr-CA") == shipped.direction("FR_fr") == ("en", "fr")
    assert shipped.direction("en-GB") == ("fr", "en")
    assert "书" in english_chinese.translate("This is my book.", "zh-CN")
    assert "書" in english_chinese.translate("This is my book.", "zh-TW")
    with pytest.raises(UserError, match="Use the model en-de"):
        shipped.direction("de-AT")


def test_warns_of_other_language(shipped, english_chinese, french_german):
    with pytest.warns(LanguageWarning, match="French.*to='en'") as records:
        shipped.translate("Je voudrais un café.")
    assert records[0].filename == __file__
    assert shipped.suggest_target("Where is the station?", "en") == "fr"
    assert shipped.suggest_target("OÙ EST LA GARE ?") == "en"
    assert english_chinese.suggest_target("你好") == "en"
    assert english_chinese.suggest_target("使用 git commit 命令", "en") is None
    assert french_german.suggest_target("Ich habe keine Zeit für dich.") == "fr"
    shipped.translate("Je voudrais un café.", check_language=False)


def test_language_check_is_precise(shipped):
    english, french = zip(*example_pairs(300), strict=True)
    assert not any(shipped.suggest_target(text) for text in english)
    assert not any(shipped.suggest_target(text, "en") for text in french)
    assert sum(shipped.suggest_target(text) == "en" for text in french) > 0.8 * len(french)


def test_reports_progress(shipped, monkeypatch):
    monkeypatch.setattr("seq2seq_hf.documents.translation.BATCH_CHARACTERS", 20)
    source, calls = "<p>The train is late.</p>" * 4, []
    shipped.translate(source, format="html", progress=lambda *counts: calls.append(counts))
    assert calls == [(50, 100), (100, 100)]


def test_suffix_selects_format(run_translate, shipped, tmp_path):
    source = "# The train\n\n```\nmake run\n```\n\n| Cold milk | 2 |\n|---|---|"
    (tmp_path / "in.md").write_text(source)
    (tmp_path / "terms.csv").write_text("train,TGV\n")
    expected = shipped.translate(source, format="markdown", glossary={"train": "TGV"})
    assert "TGV" in expected and "```\nmake run\n```" in expected and expected.endswith("| 2 |\n|---|---|")
    assert run_translate("--input", "in.md", "--output", "out.md", "--glossary", "terms.csv") == (0, "", "")
    shipped.translate_file("in.md", "python.md", glossary="terms.csv")
    assert (tmp_path / "out.md").read_bytes() == (tmp_path / "python.md").read_bytes() == expected.encode()
    assert run_translate("--format", "markdown", "--glossary", "terms.csv", stdin=source.encode())[1] == expected + "\n"


def test_standard_input_is_never_joined(run_translate, shipped):
    lines = ["I want to go\n", "to the station.\n"]
    assert run_translate(stdin="".join(lines).encode())[1] == "".join(shipped.translate(lines))


def test_command_names_the_right_direction(run_translate):
    with warnings.catch_warnings(action="default"):
        status, _, error = run_translate("Je voudrais un café.")
    assert (status, error) == (0, "Warning: The text seems to be French, but it is read as English. Use --to en.\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--input", "shop.csv", "--output", "out.csv"], "CSV format"),
        (["Hi", "--format", "docx"], "'docx' is not supported"),
        (["Hi", "--glossary", "missing.csv"], "Cannot read the glossary"),
        (["Hi", "--glossary", "shop.csv", "--output", "shop.csv"], "is the input too"),
        (["--input", "shop.csv", "--format", "html", "--output", "out.html"], "limit of 20 characters"),
        (["Hi", "--output", "loop"], "Cannot write loop"),
    ],
)
def test_refusal_writes_nothing(run_translate, arguments, message, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_CHARACTERS", 20)
    (tmp_path / "shop.csv").write_text("Red mug,19.99\nGreen cup,5\n")
    (tmp_path / "loop").symlink_to("loop")
    status, output, error = run_translate(*arguments)
    assert (status, output) == (1, "")
    assert message in error
    assert sorted(path.name for path in tmp_path.iterdir()) == ["loop", "shop.csv"]


@pytest.mark.parametrize("ending", ["", "\n", "\r\n"])
def test_line_limit_excludes_line_end(ending):
    line = "a" * MAX_LINE_CHARACTERS + ending
    assert list(decode_lines(io.BytesIO(line.encode()), "in.txt", "utf-8")) == [line]
    with pytest.raises(UserError, match="line 1"):
        list(decode_lines(io.BytesIO(b"a" + line.encode()), "in.txt", "utf-8"))


@pytest.mark.slow
def test_next_run_removes_files_of_killed_run(run_translate, tmp_path):
    with subprocess.Popen([*COMMAND, "translate", "--output", "out.txt"], stdin=subprocess.PIPE) as process:
        while not any(tmp_path.glob(".*.part")):
            assert process.poll() is None
            time.sleep(0.1)
        process.send_signal(signal.SIGKILL)
    assert run_translate("Hi.", "--output", "out.txt")[0] == 0
    assert [path.name for path in tmp_path.iterdir()] == ["out.txt"]


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [[], ["--output", "/dev/stdout"]])
def test_closed_pipe_exits_silently(arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "translate", *arguments], **pipes) as process:
        process.stdout.close()
        process.stdin.write(b"Where is the station?\n")
        process.stdin.close()
        assert process.stderr.read() == b""
