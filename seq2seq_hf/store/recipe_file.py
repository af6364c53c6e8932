"""The `recipe.yaml` beside a trained model."""

from pathlib import Path
from typing import Any

import yaml

from seq2seq_hf.errors import UserError
from seq2seq_hf.store.folder import RECIPE


def read_recipe(folder: Path) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load((folder / RECIPE).read_bytes()))
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise UserError(f"{folder / RECIPE} is damaged. Mend or remove that file.") from error


def write_recipe(folder: Path, settings: dict[str, Any]) -> None:
    (folder / RECIPE).write_text(yaml.safe_dump(settings, sort_keys=False, allow_unicode=True), encoding="utf-8")
