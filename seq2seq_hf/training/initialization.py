"""Creating a run's model: its config, and any weights that it takes from a base model."""

import dataclasses
import difflib
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from huggingface_hub.errors import StrictDataclassError
from torch import nn
from transformers import PreTrainedConfig, PreTrainedTokenizerFast

from seq2seq_hf.errors import UserError
from seq2seq_hf.model import RnnForCausalLM, RnnForSeq2SeqLM
from seq2seq_hf.store.loading import Saved
from seq2seq_hf.training.recipe import Recipe

_MODEL_CLASSES: dict[str, Any] = {"translation": RnnForSeq2SeqLM, "poem": RnnForCausalLM}
_PLACEHOLDER_WIDTH = 384  # for validation before the width is resolved; every usual head count divides it
_SET_BY_TRAINING = {
    "vocab_size",
    "languages",
    "both_directions",
    "format_version",
    "use_cache",
    "line_filter_bytes",
    "int8_storage",
}
_RESERVED_FIELDS = {field.name for field in dataclasses.fields(PreTrainedConfig)} | _SET_BY_TRAINING


def list_model_settings(task: str) -> list[str]:
    """Return the config fields that a recipe may set under `model`."""
    names = (field.name for field in dataclasses.fields(_MODEL_CLASSES[task].config_class))
    return [name for name in names if name not in _RESERVED_FIELDS and not name.endswith(("_id", "_ids"))]


def validate_model_settings(recipe: Recipe, base: Saved | None = None) -> None:
    known_names = list_model_settings(recipe.task)
    for name, value in recipe.model.items():
        if name not in known_names:
            suggestions = difflib.get_close_matches(name, known_names, n=1) or known_names
            raise UserError(f"There is no setting 'model.{name}'. Did you mean {' or '.join(map(repr, suggestions))}?")
        if base and name != "dropout" and value != getattr(base.model.config, name):
            raise UserError(f"model.{name} cannot change when fine-tuning. Leave it out, or leave out --from.")
    _create_config(recipe.task, {"start_from_encoder": True, "hidden_size": _PLACEHOLDER_WIDTH} | recipe.model)


def resolve_model_settings(task: str, settings: Mapping[str, Any], base: Saved | None = None) -> dict[str, Any]:
    """Return every setting under `model`: those of `base`, or else `settings` with the config's defaults."""
    config = base.model.config if base else _create_config(task, settings)
    return {name: getattr(config, name) for name in list_model_settings(task)}


def get_special_token_ids(tokenizer: PreTrainedTokenizerFast) -> dict[str, int]:
    return {name: getattr(tokenizer, name) for name in ("pad_token_id", "bos_token_id", "eos_token_id")}


def create_model(task: str, settings: Mapping[str, Any], tokenizer: PreTrainedTokenizerFast | None = None) -> Any:
    """Return a randomly initialized model with the config fields `settings`, sized for `tokenizer`."""
    vocabulary = {"vocab_size": len(tokenizer), **get_special_token_ids(tokenizer)} if tokenizer else {}
    return _MODEL_CLASSES[task](_create_config(task, {**settings, **vocabulary}))


@torch.no_grad()
def copy_weights(model: nn.Module, base: nn.Module, base_ids: Sequence[int | Sequence[int]]) -> None:
    """Copy the weights of `base` into `model`.

    For each token of `model`, `base_ids` has its id in `base`, or several ids whose mean is added to its random row.
    """
    shared_ids = {row: base_id for row, base_id in enumerate(base_ids) if isinstance(base_id, int)}
    for name, parameter in model.named_parameters():
        base_parameter = base.get_parameter(name)
        if is_indexed_by_token(name):
            parameter[list(shared_ids)] = base_parameter[list(shared_ids.values())]
            for row, piece_ids in enumerate(base_ids):
                if not isinstance(piece_ids, int):
                    parameter[row] += base_parameter[list(piece_ids)].mean(dim=0)
        else:
            parameter.copy_(base_parameter)


def is_indexed_by_token(parameter_name: str) -> bool:
    return parameter_name.startswith("lm_head") or ".tokens." in parameter_name


def _create_config(task: str, settings: Mapping[str, Any]) -> Any:
    try:
        return _MODEL_CLASSES[task].config_class(**settings)
    except (ValueError, TypeError, StrictDataclassError) as error:
        raise UserError(f"In the model's settings: {error}") from error
