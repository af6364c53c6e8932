import json

import pytest
import typer
from typer.testing import CliRunner

from seq2seq_hf.cli.data import data
from seq2seq_hf.errors import UserError
from tests.data.samples import PAIRS, tsv

LANGUAGES = ["--source", "en", "--target", "fr"]


def run(*arguments):
    app = typer.Typer()
    app.command()(data)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize(("options", "pairs", "dropped"), [([], 6, {"duplicate": 6}), (["--no-clean"], 12, {})])
def test_json_is_one_object(write, options, pairs, dropped):
    result = run(write("a.tsv", tsv(PAIRS * 2)), *LANGUAGES, "--json", *options)
    assert json.loads(result.stdout) == {"pairs": pairs, "dropped": dropped, "warnings": []}


def test_the_first_pairs_are_shown_as_read(write):
    path = write("a.tsv", tsv(pair[::-1] for pair in PAIRS).encode("cp1252"))
    output = run(path, *LANGUAGES, "--columns", "2,1", "--encoding", "cp1252").stdout
    assert "Kept 6 of 6 pairs." in output and "None  |  Aucun" in output


def test_poems(write):
    assert "Kept 1 of 1 poem." in run(write("a.txt", "山高雲自遠，水靜月長明。"), "--task", "poem").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--source", "en"], "--source and --target"),
        ([*LANGUAGES, "--task", "poem"], "--source and --target"),
        ([*LANGUAGES, "--columns", "1"], "two names or numbers"),
        ([*LANGUAGES, "--columns", "1,5"], "no column for 5"),
        ([*LANGUAGES, "--encoding", "nonsense"], "Unknown encoding"),
    ],
)
def test_wrong_options_are_explained(write, options, message):
    with pytest.raises(UserError, match=message):
        run(write("a.tsv", tsv(PAIRS)), *options)
