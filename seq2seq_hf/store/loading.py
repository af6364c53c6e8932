"""Opening a saved model: whole, or not at all. Only the transformers objects need torch, which is imported late."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tokenizers import Tokenizer

from seq2seq_hf.errors import UserError
from seq2seq_hf.store.folder import CONFIG, GENERATION_CONFIG, SHORTLISTS, TOKENIZER_FILES, WEIGHTS, find_model
from seq2seq_hf.store.shortlists import Shortlist, load_shortlists
from seq2seq_hf.store.weights import SCALE_SUFFIX, Weights, copy_weights, dequantize_weight, read_weights
from seq2seq_hf.text.profile import read_profiles
from seq2seq_hf.text.profile_learning import migrate_tokenizer_config
from seq2seq_hf.text.tokenizer import plain_backend

if TYPE_CHECKING:
    import torch
    from transformers import PreTrainedTokenizerFast

FORMAT_VERSIONS = (1, 2)  # model/configuration.py has them too, since it travels without this package
_TASKS = {"rnn_seq2seq": "translation", "rnn_lm": "poem"}
_NOUNS = {"translation": "a translator", "poem": "a poem model"}


class Saved(NamedTuple):
    model: Any
    """`RnnForSeq2SeqLM` or `RnnForCausalLM`."""
    tokenizer: PreTrainedTokenizerFast
    shortlists: dict[str, Shortlist]


class ModelData(NamedTuple):
    """The content of a model directory, free of torch and transformers."""

    name: str
    config: dict[str, Any]
    generation_config: dict[str, Any]
    weights: Weights
    tokenizer: Tokenizer
    tokenizer_config: dict[str, Any]
    shortlists: dict[str, Shortlist]


def task_of_model(folder: Path) -> str:
    """`translation` or `poem`."""
    try:
        kind = json.loads((folder / CONFIG).read_bytes()).get("model_type")
    except (OSError, ValueError, AttributeError) as error:
        raise UserError(f"Cannot load {folder}: {CONFIG} is damaged ({error}). Copy the model again.") from error
    if kind not in _TASKS:
        raise UserError(f"Cannot load {folder}: it is a {kind!r} model, not one made by seq2seq-hf.")
    return _TASKS[kind]


def read_model_data(
    name: str | Path, task: str | None = None, *, revision: str | None = None, token: str | bool | None = None
) -> ModelData:
    """Read a shipped model, a directory or a Hub id. With `task`, a model for the other one is refused."""
    directory = find_model(name, revision, token)
    actual_task = task_of_model(directory)
    if task not in (None, actual_task):
        raise UserError(f"{name} is {_NOUNS[actual_task]}, not {_NOUNS[task or actual_task]}. Give another model.")
    config = _read_json(directory / CONFIG)
    if (version := config.get("format_version", 1)) not in FORMAT_VERSIONS:
        raise UserError(
            f"Cannot load {name}: it was saved in format {version}, and this release of seq2seq-hf reads formats up "
            f"to {FORMAT_VERSIONS[-1]}. Upgrade seq2seq-hf to open it."
        )
    with report_damage(name, GENERATION_CONFIG):
        generation_config = _read_json(directory / GENERATION_CONFIG)
    with report_damage(name, WEIGHTS):
        weights = read_weights(directory)
    with report_damage(name, TOKENIZER_FILES[0]):
        tokenizer = Tokenizer.from_buffer((directory / TOKENIZER_FILES[0]).read_bytes())
    with report_damage(name, TOKENIZER_FILES[1]):
        tokenizer_config = migrate_tokenizer_config(_read_json(directory / TOKENIZER_FILES[1]))
        read_profiles(tokenizer_config)
    with report_damage(name, SHORTLISTS):
        shortlists = load_shortlists(weights, directory)
    if tokenizer.get_vocab_size() > config.get("vocab_size", 0):
        raise UserError(f"Cannot load {name}: its tokenizer belongs to another model. Copy the model again.")
    return ModelData(str(name), config, generation_config, weights, tokenizer, tokenizer_config, shortlists)


def load_model(
    name: str | Path,
    task: str | None = None,
    *,
    device: str | torch.device = "cpu",
    revision: str | None = None,
    token: str | bool | None = None,
) -> Saved:
    """Load a model as transformers objects: in fp32, whatever its files hold."""
    data = read_model_data(name, task, revision=revision, token=token)
    return Saved(build_model(data, device), build_tokenizer(data), data.shortlists)


def build_model(data: ModelData, device: str | torch.device = "cpu") -> Any:
    """Build the transformers model, with its own copy of the weights."""
    import torch
    from transformers import GenerationConfig

    from seq2seq_hf.model import RnnForCausalLM, RnnForSeq2SeqLM
    from seq2seq_hf.store.quiet import quiet_transformers

    model_class: Any = RnnForCausalLM if _TASKS[data.config["model_type"]] == "poem" else RnnForSeq2SeqLM
    with quiet_transformers():
        with report_damage(data.name, CONFIG, remedy=""):  # the config's own errors name theirs
            config = model_class.config_class.from_dict(data.config | {"int8_storage": False})
        with report_damage(data.name, GENERATION_CONFIG):
            generation_config = GenerationConfig.from_dict(dict(data.generation_config))
        with report_damage(data.name, WEIGHTS):
            names = (name for name in data.weights if not name.endswith(SCALE_SUFFIX))
            model, report = model_class.from_pretrained(
                None,
                config=config,
                state_dict={name: torch.tensor(dequantize_weight(data.weights, name)) for name in names},
                dtype=torch.float32,
                ignore_mismatched_sizes=True,
                output_loading_info=True,
            )
    if misfits := {
        *report["missing_keys"],
        *report["unexpected_keys"],
        *(key for key, *_ in report["mismatched_keys"]),
    }:
        raise build_mismatch_error(data.name, min(misfits))
    model.generation_config, model.name_or_path = generation_config, data.name
    try:
        return model.to(device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UserError(f"The device {device!r} cannot be used ({error}). Try cpu.") from error


def build_tokenizer(data: ModelData) -> PreTrainedTokenizerFast:
    from seq2seq_hf.model.tokenization import RnnTokenizer, TokenizersBackend

    tokenizer_class = RnnTokenizer if _TASKS[data.config["model_type"]] == "translation" else TokenizersBackend
    with report_damage(data.name, TOKENIZER_FILES[1]):
        return tokenizer_class(tokenizer_object=data.tokenizer, **data.tokenizer_config)


def extract_model_data(saved: Saved) -> ModelData:
    """Take a snapshot of transformers objects: the inverse of `build_model` and `build_tokenizer`."""
    model, tokenizer, shortlists = saved
    return ModelData(
        "the model",
        model.config.to_dict(),
        model.generation_config.to_diff_dict(),
        copy_weights(model),
        plain_backend(tokenizer),
        migrate_tokenizer_config(tokenizer.init_kwargs),
        dict(shortlists),
    )


def build_mismatch_error(model_name: str, weight_name: str) -> UserError:
    return UserError(
        f"Cannot load {model_name}: {WEIGHTS} does not match {CONFIG} at {weight_name}. Copy the model again."
    )


@contextmanager
def report_damage(model_name: str | Path, file: str, remedy: str = " Copy the model again.") -> Iterator[None]:
    """Turn any other error in the block into a `UserError` that names `file`."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # tokenizers raises nothing narrower
        raise UserError(f"Cannot load {model_name}: in {file}: {str(error).rstrip('.')}.{remedy}") from error


def _read_json(path: Path) -> dict[str, Any]:
    return {**json.loads(path.read_bytes())}
