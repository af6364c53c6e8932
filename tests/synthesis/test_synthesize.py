import pytest

from seq2seq_hf import Translator, UserError, synthesize
from seq2seq_hf.cli import main
from seq2seq_hf.data import load_corpora
from seq2seq_hf.synthesis import run
from seq2seq_hf.synthesis.filters import find_defect

SENTENCES = [f"Sentence number {index} is here." for index in range(100)]
EXPECTED_OUTPUT = "".join(f"{sentence}\t{sentence[::-1]}\n" for sentence in SENTENCES)


@pytest.fixture
def synthesize_reversed(tmp_path, monkeypatch):
    """Run `synthesize` with a teacher that reverses each sentence."""
    monkeypatch.setattr(run, "load_teacher", lambda *_: lambda sentences: [text[::-1] for text in sentences])

    def call(lines=SENTENCES, **options):
        (tmp_path / "input.txt").write_text("\r\n".join(lines), encoding="utf-8-sig")
        defaults = {"teacher": "reverse", "source": "en", "target": "fr", "output": tmp_path / "pairs.tsv"}
        return synthesize(input=tmp_path / "input.txt", **defaults | options)

    return call


def test_resumes_after_time_limit_and_torn_write(synthesize_reversed):
    first = synthesize_reversed(minutes=1e-9)
    assert (first.finished, first.pairs) == (False, 8)
    synthesize_reversed(minutes=1e-9)
    first.output.write_bytes(first.output.read_bytes()[:-20])
    result = synthesize_reversed()
    assert (result.finished, result.pairs, result.output.read_text()) == (True, 100, EXPECTED_OUTPUT)
    assert synthesize_reversed() == result


def test_continues_with_appended_input(synthesize_reversed):
    assert synthesize_reversed(SENTENCES[:30]).finished
    assert synthesize_reversed().output.read_text() == EXPECTED_OUTPUT


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lines": SENTENCES[1:]}, "differ from those translated"),
        ({"target": "de"}, "started with target='fr'"),
        ({"output": "pairs.csv"}, "ends in .tsv"),
        ({"lines": ["", " "]}, "has no text"),
        ({"minutes": 0}, "greater than 0"),
    ],
)
def test_rejects_invalid_or_changed_arguments(synthesize_reversed, change, message):
    output = synthesize_reversed().output
    with pytest.raises(UserError, match=message):
        synthesize_reversed(**change)
    assert output.read_text() == EXPECTED_OUTPUT


def test_never_overwrites_user_data(synthesize_reversed, tmp_path):
    with pytest.raises(UserError, match="exists without"):
        synthesize_reversed(output=tmp_path / "input.txt")
    output = synthesize_reversed().output
    output.write_text(EXPECTED_OUTPUT + "Mine\tLe mien\n")
    with pytest.raises(UserError, match="was modified"):
        synthesize_reversed()
    assert output.read_text().endswith("Le mien\n")


def test_normalizes_lines_splits_paragraphs_and_counts_drops(synthesize_reversed):
    result = synthesize_reversed(["A\ttab.", "", " ".join(SENTENCES[:20]), "x" * 1001, "***"])
    assert (result.pairs, result.dropped) == (21, {"too long": 1, "empty": 1})
    assert result.output.read_text().startswith("A tab.\t.bat A\n" + EXPECTED_OUTPUT[:100])


@pytest.mark.parametrize(
    ("source", "translation", "expected_reason"),
    [
        ("Where is the station?", "Où est la gare ?", None),
        ("The committee will publish its report next week.", "委员会将于下周发布报告。", None),
        ("委员会将于下周发布报告。", "The committee will publish its report next week.", None),
        ("No, no, no!", "Non, non, non !", None),
        ("New York", "New York", None),
        ("Hello.", " . ", "empty"),
        ("I like the red house.", "J'aime la maison la maison la maison.", "looping"),
        ("The committee will publish its report next week, after the vote.", "Le comité.", "truncated"),
        ("Where is the station?", "Where is the station?", "untranslated"),
    ],
)
def test_finds_defects(source, translation, expected_reason):
    assert find_defect(source, translation) == expected_reason


def test_command_writes_a_readable_corpus_with_a_shipped_teacher(tmp_path, capsys):
    sources, input_file, output = ["Où est la gare ?", "Ma sœur aime le café."], tmp_path / "fr.txt", tmp_path / "p.tsv"
    input_file.write_text("\n".join(sources), encoding="utf-8")
    with pytest.raises(UserError, match="from fr, not de"):
        synthesize("en-fr", input_file, "de", "en", output)
    files = ["--input", str(input_file), "--output", str(output)]
    with pytest.raises(SystemExit, match="0"):
        main(["synthesize", "--teacher", "en-fr", "--source", "fr", "--target", "en", *files])
    assert "has 2 pairs" in capsys.readouterr().err
    expected_targets = Translator.from_pretrained("en-fr").translate(sources, to="en", num_beams=1)
    assert load_corpora(output, ("fr", "en")).dataset["target"][:] == expected_targets
