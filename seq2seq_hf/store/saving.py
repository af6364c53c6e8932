"""Writing a model directory."""

import json
import shutil
from pathlib import Path

from safetensors.numpy import save_file

from seq2seq_hf.store.bundling import PIPELINE
from seq2seq_hf.store.folder import CONFIG, TOKENIZER_FILES, WEIGHTS, edit_config
from seq2seq_hf.store.loading import Saved
from seq2seq_hf.store.shortlists import save_shortlists
from seq2seq_hf.store.weights import WeightDtype, convert_weights, copy_weights

_INSTALLED_PIPELINE = '''"""The pipeline of the installed seq2seq-hf. An exported model has its own copy."""

from seq2seq_hf.model.pipeline import TranslationPipeline

__all__ = ["TranslationPipeline"]
'''


def save_model(saved: Saved, directory: Path, weight_dtype: WeightDtype = "float32", with_code: bool = False) -> None:
    """Save into an empty `directory`. With its code, the model also loads where this package is not installed.

    `weight_dtype` only sets the storage: every model loads in fp32, since fp16 is slow on a CPU.
    """
    model = saved.model
    model.config.use_cache = True  # the Trainer turns it off
    model.config.auto_map = None  # a loaded config may name other code than this
    model.save_pretrained(directory)
    weights = convert_weights(copy_weights(model), weight_dtype)
    save_file(weights, directory / WEIGHTS, {"format": "pt"})
    edit_config(
        directory,
        without=() if with_code else ("auto_map",),
        dtype="float32",
        int8_storage=weight_dtype == "int8",
    )
    saved.tokenizer.save_pretrained(directory)
    if not with_code:
        _replace_code_by_imports(directory)
    save_shortlists(saved.shortlists, weights, directory)
    for file in directory.glob("*.safetensors"):  # which the library leaves readable to their owner alone
        shutil.copymode(directory / CONFIG, file)


def _replace_code_by_imports(directory: Path) -> None:
    """Leave the classes to the installed package, which registers them. A pipeline cannot be registered."""
    is_translator = (directory / PIPELINE).exists()
    for module in directory.glob("*.py"):
        module.unlink()
    if is_translator:
        (directory / PIPELINE).write_text(_INSTALLED_PIPELINE, encoding="utf-8")
        config = json.loads((path := directory / TOKENIZER_FILES[1]).read_bytes()) | {"tokenizer_class": "RnnTokenizer"}
        config.pop("auto_map", None)
        path.write_text(json.dumps(config, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
