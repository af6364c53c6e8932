"""A model as a repository that works with nothing but transformers and torch."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from seq2seq_hf.atomic import STAGING_NAME, update_directory
from seq2seq_hf.errors import UserError
from seq2seq_hf.publish.graphs import GRAPHS_DIRECTORY, write_graphs
from seq2seq_hf.publish.hub import Repository
from seq2seq_hf.publish.manifest import EditedCard, write_manifest
from seq2seq_hf.store.card import build_model_card
from seq2seq_hf.store.facts import Facts
from seq2seq_hf.store.folder import CARD, CONFIG, CURVES, METRICS, RECIPE, find_model, placeholder_path
from seq2seq_hf.store.loading import load_model, read_model_data
from seq2seq_hf.store.quiet import quiet_transformers
from seq2seq_hf.store.recipe_file import read_recipe, write_recipe
from seq2seq_hf.store.saving import save_model
from seq2seq_hf.store.weights import get_stored_dtype

_PATH_SETTINGS = ("data", "dev", "test", "out", "start_from")


def export(model: str | Path, folder: str | Path) -> Path:
    """Write `model` into a new or empty directory, `folder`, as `push` would upload it."""
    model_directory, output_directory = find_model(model), Path(folder).expanduser()
    with fill_empty_directory(output_directory) as staging_directory:
        # The card may be passed on, so it gets the directory's name and never its path.
        write_repository(model_directory, staging_directory, name=output_directory.resolve().name)
        write_manifest(staging_directory, EditedCard.read(model_directory))
    return output_directory


def push(
    model: str | Path,
    repo_id: str,
    *,
    public: bool = False,
    overwrite: bool = False,
    token: str | None = None,
    revision: str | None = None,
    message: str | None = None,
) -> str:
    """Upload `model` to the Hub, and return its URL.

    A public repository is refused unless `public`, and one with files that `push` did not write unless `overwrite`.
    """
    model_directory = find_model(model)
    repository = Repository(repo_id, "model", public=public, overwrite=overwrite, token=token, revision=revision)
    with tempfile.TemporaryDirectory() as directory:
        write_repository(model_directory, Path(directory), repository.name)
        return repository.upload(Path(directory), message or "Upload the model", EditedCard.read(model_directory))


@contextmanager
def fill_empty_directory(directory: Path) -> Iterator[Path]:
    """Yield a staging directory, whose files reach `directory` once all are written. Nothing is ever overwritten."""
    try:
        if directory.is_file() or any(entry.name != STAGING_NAME for entry in directory.glob("*")):
            raise UserError(f"{directory} already holds files. Give a new or empty directory.")
        is_new = not directory.exists()
        try:
            with update_directory(directory, last=CONFIG) as staging_directory:
                yield staging_directory
        finally:
            if is_new and directory.is_dir() and not any(directory.iterdir()):
                directory.rmdir()
    except (OSError, SafetensorError) as error:
        raise UserError(f"Cannot write {directory}: {error}. Fix that, and give a new or empty directory.") from error


def write_repository(model: str | Path, output_directory: Path, name: str, with_code: bool = True) -> None:
    """Write `model` and its card. The model is loaded and saved anew, so no other file can come along."""
    model_directory = find_model(model)
    saved, facts = load_model(model_directory), Facts.read(model_directory)
    with quiet_transformers():
        save_model(saved, output_directory, get_stored_dtype(model_directory), with_code)
    if with_code and saved.model.config.is_encoder_decoder:
        write_graphs(read_model_data(output_directory), output_directory / GRAPHS_DIRECTORY)
    if (model_directory / METRICS).is_file():
        facts.write(output_directory)
        if (model_directory / CURVES).is_file():
            shutil.copyfile(model_directory / CURVES, output_directory / CURVES)
        if (model_directory / RECIPE).is_file():
            write_recipe(output_directory, _remove_paths(read_recipe(model_directory), facts))
    build_model_card(output_directory, name, is_exported=with_code).save(output_directory / CARD)


def _remove_paths(settings: dict[str, Any], facts: Facts) -> dict[str, Any]:
    """Return a recipe's settings without the paths that a user may have added in order to repeat the run."""
    if settings.get("from") not in (None, facts.fine_tuned_from):
        settings["from"] = placeholder_path(Path(str(settings["from"])).name)
    for number, corpus in enumerate(settings.get("corpora") or [], 1):
        # A placeholder also keeps these terms off the corpus of whoever reuses the recipe.
        if isinstance(corpus, dict) and any(value for key, value in corpus.items() if key not in ("weight", "origin")):
            corpus["file"] = placeholder_path(f"corpus-{number}")
    return {name: value for name, value in settings.items() if name not in _PATH_SETTINGS}
