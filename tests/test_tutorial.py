"""The tutorial, against the mock Hub, and the lab notebook."""

import json
import os
import re
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from tests.hub_mock import HubMock
from tests.toys import ROOT

pytestmark = pytest.mark.slow

RUN_COMMANDS = """
import shlex, subprocess, sys

def run_commands(block):
    for line in block.splitlines():
        subprocess.run([sys.executable, "-m", "seq2seq_hf", *shlex.split(line)[1:]], check=True)
"""


def test_tutorial_publishes_working_model(tmp_path):
    blocks = re.findall(r"(?s)```(python|sh)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(encoding="utf-8"))
    script = RUN_COMMANDS + "".join(code if kind == "python" else f"run_commands({code!r})\n" for kind, code in blocks)
    with HubMock() as hub:
        environment = os.environ | hub.environment | {"HF_HOME": str(tmp_path / "home"), "PYTHONUTF8": "1"}
        options = {"cwd": tmp_path, "env": environment, "stdin": subprocess.DEVNULL, "encoding": "utf-8"}
        process = subprocess.run([sys.executable, "-u", "-c", script], capture_output=True, **options)
    assert process.returncode == 0, process.stderr

    # Each result that the text predicts:
    assert "Ma sœur veut un vélo rouge." in process.stdout.splitlines()
    assert re.search(r"(?m)^[\d.]+% +(\w+)", process.stdout)[1] == "vélo"
    assert "vélo <- bike" in process.stdout and "rouge <- red" in process.stdout
    report = json.loads((tmp_path / "report/report.json").read_bytes())
    assert report["models"][0]["bleu"] > report["models"][1]["bleu"]
    assert "near copies" in process.stderr
    assert hub.created["models", "user/tutorial-en-fr"]["visibility"] == "private"
    card = hub.repos["models", "user/tutorial-en-fr"]["README.md"].decode()
    assert "license: apache-2.0" in card and "templates of its corpus" in card
    assert process.stdout.splitlines()[-1] == "[{'translation_text': 'Mon frère voit une maison verte.'}]"


def test_lab_notebook_runs_at_reduced_size(tmp_path):
    notebook = nbformat.read(ROOT / "notebooks/lab.ipynb", as_version=4)
    cells = {cell.id: cell for cell in notebook.cells}
    cells["parameters"].source += "\nSTEP_COUNT, TRAIN_PAIR_COUNT, DEV_PAIR_COUNT = 10, 300, 20"
    NotebookClient(notebook, timeout=None, resources={"metadata": {"path": tmp_path}}).execute()

    pages = {name: "".join(output.data["text/html"] for output in cells[name].outputs) for name in ("curves", "tokens")}
    assert "Dev " in pages["curves"] and "Attention by token" in pages["tokens"]
    assert "Attention by word" in cells["attention"].outputs[-1].data["text/html"]
    models = json.loads((tmp_path / "runs/lab-10-steps/report/report.json").read_bytes())["models"]
    assert len({model["training"]["parameters"] for model in models}) == 6
