import io
import json
import select
import subprocess
import sys

import pytest

from seq2seq_hf import __version__
from seq2seq_hf.cli import main
from seq2seq_hf.ui.catalog import Catalog
from seq2seq_hf.ui.translate_tab import TranslateTab
from tests.toys import COMMAND, example_pairs, run_python


@pytest.fixture
def command(capsys, monkeypatch):
    def command(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return ended.value.code, *capsys.readouterr()

    return command


def test_prints_version(command):
    assert command("--version") == (0, f"seq2seq-hf {__version__}\n", "")


@pytest.fixture
def aligned(tmp_path):
    for language, lines in zip(("en", "fr"), zip(*example_pairs(60), strict=True), strict=True):
        (tmp_path / f"train.{language}").write_text("\n".join(lines), encoding="utf-8")
    return tmp_path / "train.en", tmp_path / "train.fr"


def test_every_interface_gives_one_answer(command, shipped, tmp_path):
    text = "Where is my coat?"
    answer = shipped.translate(text)
    assert "manteau" in answer
    assert command("translate", text, "--model", "en-fr") == (0, answer + "\n", "")
    assert command("translate", stdin=f"{text}\n\n{text}".encode())[1] == f"{answer}\n\n{answer}\n"
    (tmp_path / "in.txt").write_text(text + "\n")
    assert command("translate", "--input", tmp_path / "in.txt", "--output", tmp_path / "out.txt")[:2] == (0, "")
    assert (tmp_path / "out.txt").read_text(encoding="utf-8") == answer + "\n"
    assert TranslateTab(Catalog(["en-fr"])).translate(text)[0] == answer


def test_a_dash_is_the_standard_stream(command, shipped):
    assert command("translate", "--input", "-", "--output", "-", stdin=b"Hi.")[1] == shipped.translate("Hi.") + "\n"


def test_a_log_that_standard_output_leads_to_is_added_to(shipped, tmp_path):
    (tmp_path / "in.txt").write_text("7")
    with (tmp_path / "log.txt").open("a") as log:
        print("earlier", file=log, flush=True)
        shipped.translate_file(tmp_path / "in.txt", f"/dev/fd/{log.fileno()}")
    assert (tmp_path / "log.txt").read_text() == "earlier\n7"


def test_train_then_evaluate(command, aligned, tmp_path):
    recipe = tmp_path / "small.yaml"
    recipe.write_text("source: en\ntarget: fr\nminutes: 60\nmodel: {hidden_size: 32}\nmin_token_count: 1\n")
    options = ["--out", tmp_path / "model", "--steps", 5, "--set", "model.cell=gru", "level=word"]
    status, out, err = command("train", recipe, "--data", *aligned, *options)
    assert (status, out) == (0, "")
    assert "GRU" in err and "layers of 32" in err and "5 steps" in err and "word tokens" in err
    scores = json.loads(command("evaluate", "--model", tmp_path / "model", "--data", *aligned, "--json")[1])
    assert {"bleu", "chrf", "signature"} <= scores.keys()
    assert scores["sentences"] == 60


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["translate", "Hi", "--model", "en-xx"], "There is no model 'en-xx'"),
        (["translate", "Hi", "--to", "de"], "It translates en to fr"),
        (["translate", "Hi", "--beams", "0"], "num_beams is 0"),
        (["translate", "Hi", "--input", "a.txt"], "not both"),
        (["translate", "--input", "missing.txt"], "Cannot read missing.txt"),
        (["translate", "Hi", "--output", "missing/out.txt"], "Cannot write missing/out.txt"),
        (["translate", "Hi", "--device", "toaster"], "device 'toaster'"),
        (["evaluate", "--data", "missing.tsv"], "missing.tsv"),
        (["train", "--data", "a.tsv", "--out", "model"], "both --source and --target"),
        (["train", "nonesuch"], "There is no recipe 'nonesuch'"),
        (["train", "--set", "oops"], "KEY=VALUE"),
    ],
)
def test_a_mistake_gets_a_short_message(command, arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, err = command(*arguments)
    assert (status, out) == (1, "")
    assert message in err
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_pipe_gets_each_answer_before_it_is_closed():
    with subprocess.Popen([*COMMAND, "translate"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line, word in ((b"Where is the station?\n", b"gare"), (b"I see a dog.\n", b"chien")):
            process.stdin.write(line)
            process.stdin.flush()
            assert select.select([process.stdout], [], [], 120)[0]
            assert word in process.stdout.readline()
    assert process.returncode == 0


def test_importing_and_help_load_no_heavy_library():
    code = "import sys, seq2seq_hf.cli; print({'torch', 'transformers', 'gradio', 'datasets'} & set(sys.modules))"
    assert run_python(code).strip() == "set()"
