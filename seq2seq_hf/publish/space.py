"""Deploying a Space: a static one, or the Gradio demo with the package's source, since that is not on PyPI."""

import importlib.metadata
import shutil
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import SpaceCard, SpaceCardData

from seq2seq_hf.publish.hub import Repository, check_repository_name
from seq2seq_hf.publish.manifest import write_manifest
from seq2seq_hf.publish.repository import fill_empty_directory, write_repository
from seq2seq_hf.publish.static import write_static_site
from seq2seq_hf.resources import PACKAGE, bundled
from seq2seq_hf.store.facts import Facts
from seq2seq_hf.store.folder import CARD, SHIPPED, find_model, shipped_models, short_names
from seq2seq_hf.store.loading import task_of_model
from seq2seq_hf.store.markdown import escape_markdown

PYTHON_VERSION = "3.14"  # the same as .python-version
_SOURCE_SUFFIXES = {".py", ".txt", ".tsv", ".xz", ".md", ".json", ".css", ".js", ".html", ".jinja", ".svg"}
_PINNED = ("torch", "transformers", "tokenizers", "gradio")  # the rest must fit what a Space has installed already
_APP = '''"""The seq2seq-hf demo, with training off."""

import os
from pathlib import Path

from seq2seq_hf.ui import launch

os.chdir(Path(__file__).parent)
launch({models}, training=False)
'''


def deploy(
    space_id: str,
    models: str | Path | Sequence[str | Path] | None = None,
    *,
    static: bool = False,
    dry_run: str | Path | None = None,
    public: bool = False,
    overwrite: bool = False,
    token: str | None = None,
) -> str:
    """Create or update a Space with `models`, by default the shipped ones, and return its URL.

    A `static` Space translates in the visitor's browser, and takes no poem model.
    With `dry_run`, write the same files into that directory instead. `public` and `overwrite` are as for `push`.
    """
    default_models = [name for name in shipped_models() if not static or task_of_model(SHIPPED / name) == "translation"]
    models = [models] if isinstance(models, str | Path) else models or default_models
    sources = {name: find_model(model) for name, model in short_names(models).items()}
    write_space = _write_static_space if static else _write_gradio_space
    if dry_run is not None:
        check_repository_name(space_id)
        with fill_empty_directory(Path(dry_run).expanduser()) as staging_directory:
            write_space(staging_directory, space_id, sources)
            write_manifest(staging_directory)
        return str(dry_run)
    repository = Repository(space_id, "space", public=public, overwrite=overwrite, token=token)
    with tempfile.TemporaryDirectory() as directory:
        write_space(Path(directory), space_id, sources)
        return repository.upload(Path(directory), "Deploy the demo", space_sdk="static" if static else "gradio")


def _write_static_space(output_directory: Path, space_id: str, sources: dict[str, Path]) -> None:
    write_static_site(output_directory, sources)
    shutil.copyfile(bundled("LICENSE"), output_directory / "LICENSE")
    text = (
        "A translator made with seq2seq-hf, whose code is under Apache 2.0. It bundles ONNX Runtime Web (MIT, "
        "Microsoft) and Tokenizers.js (Apache 2.0, Hugging Face). Each model's card is beside its files."
    )
    settings = {"sdk": "static", "app_file": "index.html", "short_description": "Translation in your browser"}
    _build_card(space_id, text, sources, **settings).save(output_directory / CARD)


def _write_gradio_space(output_directory: Path, space_id: str, sources: dict[str, Path]) -> None:
    offered = {
        source.name if source.parent == SHIPPED else f"models/{name}": source for name, source in sources.items()
    }
    _copy_source(output_directory)
    for name, source in offered.items():
        parent = output_directory / PACKAGE.name / SHIPPED.name if source.parent == SHIPPED else output_directory
        write_repository(source, parent / name, name, with_code=False)
    (output_directory / "app.py").write_text(_APP.format(models=repr(list(offered))), encoding="utf-8")
    (output_directory / "requirements.txt").write_text(
        "".join(f"{line}\n" for line in _list_requirements()), encoding="utf-8"
    )
    _build_card(
        space_id,
        "A demo made with seq2seq-hf, whose code is under Apache 2.0. The Models tab has each model's terms, and "
        "`seq2seq_hf/poetry/tables/README.md` those of the poetry tables.",
        offered,
        sdk="gradio",
        sdk_version=importlib.metadata.version("gradio"),
        python_version=PYTHON_VERSION,
        app_file="app.py",
        short_description="Small recurrent models that translate and write poems",
    ).save(output_directory / CARD)


def _copy_source(output_directory: Path) -> None:
    for source in PACKAGE.rglob("*"):
        if source.suffix not in _SOURCE_SUFFIXES or source.relative_to(PACKAGE).parts[0] in (SHIPPED.name, "bundled"):
            continue
        target = output_directory / source.relative_to(PACKAGE.parent)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    shutil.copyfile(bundled("LICENSE"), output_directory / "LICENSE")


def _list_requirements() -> list[str]:
    ranges = tomllib.loads(bundled("pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    pins = {name: f"{name}=={importlib.metadata.version(name).partition('+')[0]}" for name in _PINNED}
    return [pins.get(requirement.partition(">")[0], requirement) for requirement in ranges]


def _build_card(space_id: str, text: str, models: dict[str, Path], **settings: Any) -> SpaceCard:
    data = SpaceCardData(title=space_id.rpartition("/")[2], emoji="🔤", colorFrom="indigo", colorTo="gray", **settings)
    if non_commercial := [name for name, source in models.items() if Facts.read(source).is_non_commercial]:
        text += f" For non-commercial use only: {escape_markdown('; '.join(non_commercial))}."
    return SpaceCard(f"---\n{data.to_yaml()}\n---\n\n{text}\n")
