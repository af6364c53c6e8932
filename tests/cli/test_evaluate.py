import json

import pytest

from seq2seq_hf.cli import main
from tests.toys import example_pairs, run_python, toy_poems

PAIRS = example_pairs(30)


@pytest.fixture
def run_evaluate(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "test.tsv", PAIRS)

    def run_evaluate(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            main(["evaluate", *map(str, arguments)])
        return exit_info.value.code, *capsys.readouterr()

    return run_evaluate


def write_rows(path, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    return path


def test_every_model_is_scored_in_either_syntax(run_evaluate, toy_folder):
    _, text, _ = run_evaluate("--model", "en-fr", toy_folder, "--data", "test.tsv")
    _, output, _ = run_evaluate("--model", "en-fr", "--model", toy_folder, "--data", "test.tsv", "--json")
    models = json.loads(output)["models"]
    assert [(model["name"], model["bleu_p_value"] is None) for model in models] == [("en-fr", True), ("model", False)]
    for model, line in zip(models, text.splitlines()[1:3], strict=True):
        assert line.split()[:4] == [model["name"], "BLEU", f"{model['bleu']:.1f}", "±"]


@pytest.mark.parametrize("to", ["en", "fr"])
def test_swapped_columns_and_dropped_rows_are_reported(run_evaluate, tmp_path, to):
    path = write_rows(tmp_path / "swapped.tsv", [*(pair[::-1] for pair in PAIRS), ["no tab"]])
    _, expected, _ = run_evaluate("--data", "test.tsv", "--to", to, "--json")
    status, output, messages = run_evaluate("--data", path, "--to", to, "--json")
    assert (status, output) == (0, expected)
    assert "swapped" in messages and "Kept 30 of 31" in messages and "line 31" in messages


def test_report_replaces_an_earlier_report(run_evaluate, tmp_path):
    write_rows(tmp_path / "one.tsv", PAIRS[:1])
    run_evaluate("--data", "one.tsv", "--report", "report")
    status, _, messages = run_evaluate("--data", "one.tsv", "--report", "report", "--dev", "test.tsv")
    assert status == 0 and "near copy of a sentence in the dev set" in messages
    assert {path.name for path in (tmp_path / "report").iterdir()} == {"index.html", "report.json"}
    assert json.loads((tmp_path / "report/report.json").read_bytes())["near_copies"]


def test_every_poem_model_is_scored(run_evaluate, toy_poet_folder, tmp_path):
    path = write_rows(tmp_path / "poems.txt", [[text] for _, text in toy_poems(5)])
    _, output, _ = run_evaluate("--model", "poems-zh", toy_poet_folder, "--data", path, "--json")
    shipped_scores, toy_scores = json.loads(output)["models"]
    assert toy_scores["perplexity"] < shipped_scores["perplexity"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "en-fr", "en-de"], "not en to fr"),
        (["--model", "en-fr", "poems-zh"], "poems-zh is a poem model"),
        (["--model", "poems-zh", "--report", "report"], "apply to translators"),
        (["--report", "test.tsv/report"], "not a writable directory"),
        (["--report", "report", "--to", "de"], "cannot translate to 'de'"),
    ],
)
def test_invalid_arguments_write_nothing(run_evaluate, tmp_path, arguments, message):
    status, output, messages = run_evaluate("--data", "test.tsv", *arguments)
    assert (status, output) == (1, "")
    assert message in messages
    assert [path.name for path in tmp_path.iterdir()] == ["test.tsv"]


def test_translator_report_does_not_import_torch(tmp_path):
    code = """
import sys
from seq2seq_hf.cli import commands
commands(["evaluate", "--data", sys.argv[1], "--report", sys.argv[2]], standalone_mode=False)
print({"torch", "transformers", "datasets"} & set(sys.modules))
"""
    output = run_python(code, write_rows(tmp_path / "test.tsv", PAIRS[:3]), tmp_path / "report")
    assert "BLEU" in output and output.endswith("set()\n")
