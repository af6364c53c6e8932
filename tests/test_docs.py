import re
import shlex
import shutil
import zipfile

import pytest

from seq2seq_hf.training.initialization import list_model_settings
from seq2seq_hf.training.recipe import Augmentation, Prompts, Recipe
from tests.toys import EXAMPLE, ROOT, run_command, run_python


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_every_setting_is_documented():
    text = page("docs/training.md") + page("docs/architecture.md")
    groups = {"augmentation": Augmentation, "prompts": Prompts}
    nested = [f"{group}.{name}" for group, settings in groups.items() for name in settings.model_fields]
    names = {*Recipe.model_fields, *nested, *list_model_settings("translation"), *list_model_settings("poem")} - set(
        groups
    )
    assert {name for name in names if f"`{name}`" not in text} == set()


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    """A folder with the files that the manual names."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile("fra-eng.zip", "w") as archive:
        archive.write(EXAMPLE, "fra.txt")
    (tmp_path / "shop.csv").write_text("en,fr\nRed shoes,Chaussures rouges\n")
    (tmp_path / "story.txt").write_text("The train is late.\n")
    return tmp_path


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        *(
            f"docs/{name}.md"
            for name in ("translating", "documents", "training", "poems", "publishing", "data", "synthesizing")
        ),
        "docs/evaluating.md",
    ],
)
def test_the_python_examples_run(name, workplace):
    blocks = re.findall(r"```python\n(.*?)```", page(name), re.DOTALL)
    assert blocks
    run_python("\n".join(blocks))


@pytest.mark.slow
def test_the_readmes_commands_run(workplace):
    results = [run_command(*shlex.split(line)) for line in re.findall(r"(?m)^seq2seq-hf (.+)", page("README.md"))]
    assert [done.stderr for done in results if done.returncode] == []
    assert "Zug" in results[0].stdout
    assert "retard" in (workplace / "histoire.txt").read_text(encoding="utf-8")
    assert "nager" in results[-1].stdout
