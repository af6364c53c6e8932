"""Finding a model by shipped name, path or Hub id, and the files that belong to one."""

import json
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from seq2seq_hf.errors import UserError

SHIPPED = Path(__file__).parent.parent / "pretrained"
CONFIG, GENERATION_CONFIG = "config.json", "generation_config.json"
WEIGHTS = "model.safetensors"
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
MODEL_FILES = (CONFIG, GENERATION_CONFIG, WEIGHTS, *TOKENIZER_FILES)
# Optional:
SHORTLISTS, METRICS, RECIPE = "shortlists.safetensors", "metrics.json", "recipe.yaml"
CURVES, CARD = "curves.png", "README.md"
DEV_SET = "dev.tsv"
MAX_ARCHIVE_BYTES = 4 * 2**30
_DATA_FILES = [*MODEL_FILES, SHORTLISTS, METRICS, RECIPE, CURVES]
_HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+")


def shipped_models() -> list[str]:
    """The default, `en-fr`, first."""
    names = (config.parent.name for config in SHIPPED.glob(f"*/{CONFIG}"))
    return sorted(names, key=lambda name: (name != "en-fr", name))


def short_names(models: Iterable[str | Path]) -> dict[str, str | Path]:
    """Each model under a name of its own that tells nothing of where it lies."""
    named: dict[str, str | Path] = {}
    for model in dict.fromkeys(models):
        name = Path(model).expanduser().resolve().name
        named[f"{name}-{len(named) + 1}" if name in named else name] = model
    return named


def placeholder_path(name: str) -> str:
    """What stands for a directory in text that others will read. The name alone could be that of a shipped model."""
    return f"path/to/{name}"


def edit_config(directory: Path, without: Iterable[str] = (), **changes: Any) -> None:
    config = json.loads((directory / CONFIG).read_bytes()) | changes
    for key in without:
        config.pop(key, None)
    (directory / CONFIG).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")


def find_model(name: str | Path, revision: str | None = None, token: str | bool | None = None) -> Path:
    """The directory of a model. One's own directory comes before a shipped model of the same name."""
    directory = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises for an unknown user)
    if directory.suffix.lower() == ".zip" and directory.is_file():
        directory = _extract(directory)
    elif not (directory / CONFIG).is_file():
        if str(name) in shipped_models():
            directory = SHIPPED / name
        elif (
            not directory.exists()
            and isinstance(name, str)
            and _HUB_ID.fullmatch(name)
            and not directory.parent.is_dir()
        ):
            directory = _download(name, revision, token)
        elif not directory.is_dir():
            if _HUB_ID.fullmatch(str(name)) and directory.parent.is_dir():
                raise UserError(
                    f"There is no model {str(name)!r} in the directory {directory.parent}. "
                    "Check the name; if it is a Hub id, work in another directory."
                )
            raise UserError(
                f"There is no model {str(name)!r}. Give a model's directory, a Hub id such as user/model, "
                f"or a shipped model: {', '.join(shipped_models())}."
            )
    if missing := [file for file in MODEL_FILES if not (directory / file).is_file()]:
        raise UserError(
            f"{name} is not a whole model: it lacks {', '.join(missing)}. Give a directory that training made."
        )
    return directory


def _extract(archive_path: Path) -> Path:
    """Return a cached directory with the model in a zip. Only data files are extracted, under their known names."""
    import hashlib
    import zipfile
    import zlib

    from seq2seq_hf.store.cache import cached

    def build(directory: Path) -> None:
        directory = directory / archive_path.stem  # a model is called by its directory's name
        directory.mkdir()
        for name, member in members.items():
            with archive.open(member) as source, (directory / name).open("wb") as target:
                shutil.copyfileobj(source, target)

    try:
        with archive_path.open("rb") as file, zipfile.ZipFile(file) as archive:
            prefixes = [name.removesuffix(CONFIG) for name in archive.namelist() if name.rpartition("/")[2] == CONFIG]
            prefix = min(prefixes, key=len, default="")  # the others may be its checkpoints
            if not prefixes or not all(other.startswith(prefix) for other in prefixes):
                raise UserError(
                    f"{archive_path} holds {len(prefixes)} models. Unpack it, and give a model's directory."
                )
            members = {
                name: archive.getinfo(prefix + name) for name in _DATA_FILES if prefix + name in archive.namelist()
            }
            if sum(member.file_size for member in members.values()) > MAX_ARCHIVE_BYTES:
                raise UserError(f"{archive_path} holds more than {MAX_ARCHIVE_BYTES:,} bytes. Unpack it first.")
            file.seek(0)
            key = (archive_path.stem, hashlib.file_digest(file, "sha256").hexdigest())
            return cached("models", key, build) / archive_path.stem
    except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise UserError(f"Cannot unpack {archive_path}: {error}. Download it again.") from error


def _download(repo_id: str, revision: str | None, token: str | bool | None) -> Path:
    from huggingface_hub import snapshot_download

    try:  # only data is fetched: the code that runs is always the installed package's
        return Path(
            snapshot_download(
                repo_id,
                revision=revision,
                token=token,
                allow_patterns=_DATA_FILES,
            )
        )
    except (OSError, ValueError) as error:
        raise UserError(
            f"{repo_id!r} is no directory here, and could not be fetched from the Hub ({type(error).__name__}). "
            "Check the name and the network; a private model needs `hf auth login`."
        ) from error
