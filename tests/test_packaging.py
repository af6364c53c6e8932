"""The package as users install it, outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest
from gradio_client import Client

from benchmarks.server import serving
from seq2seq_hf import deploy
from tests.toys import ROOT

pytestmark = pytest.mark.slow


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def serves_both(url):
    client = Client(url, verbose=False)
    assert "gare" in client.predict(text="Where is the station?", api_name="/translate")[0]
    assert re.match(".{7}，", client.predict(api_name="/poem")[0])
    return {component["props"].get("label") for component in client.config["components"]}


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    file = next(folder.glob("*.whl"))
    top_level = {name.partition("/")[0] for name in zipfile.ZipFile(file).namelist()}
    assert {name for name in top_level if not name.endswith(".dist-info")} == {"seq2seq_hf"}
    return file


def git_url(folder):
    """A repository of today's files, whether they are committed yet or not."""
    for name in ("seq2seq_hf", "train", "examples"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
        run("git", *arguments, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_package_translates_writes_trains_and_serves(source, tmp_path):
    (tmp_path / "source").mkdir()
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", "--no-deps", source(tmp_path / "source"))
    # The dependencies are borrowed. The checkout is not: Python ignores .pth files in a path added this way.
    site = next((tmp_path / "venv").glob("lib/*/site-packages"))
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    command, outside = tmp_path / "venv/bin/seq2seq-hf", {"cwd": tmp_path}
    assert "gare" in run(command, "translate", "The station.", **outside)
    assert run(command, "poem", "--start", "春", **outside).startswith("春")
    run(command, "train", "classic-words-en-zh", "--steps", 2, "--out", "words", **outside)
    assert "2,500" in run(command, "data", "example", "--source", "en", "--target", "fr", **outside)
    run(command, "deploy", "someone/demo", "--model", "words", "--dry-run", "space", **outside)
    assert (tmp_path / "space/models/words/model.safetensors").is_file()
    with serving([command, "app"], **outside) as (url, _):
        assert "Train" in serves_both(url)


def test_a_space_serves_from_its_own_requirements_with_training_off(tmp_path):
    deploy("someone/demo", dry_run=tmp_path / "space")
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", "--no-compile", "-r", tmp_path / "space/requirements.txt")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with serving([tmp_path / "venv/bin/python", "app.py"], cwd=tmp_path / "space", env=environment) as (url, _):
        assert "Train" not in serves_both(url)
    shutil.rmtree(tmp_path / "venv")  # gigabytes, which pytest would keep
