"""Small LSTM-attention models that train on a laptop and work like any Hugging Face model."""

import importlib
from typing import TYPE_CHECKING

from seq2seq_hf import auto_classes, heap

if TYPE_CHECKING:
    from seq2seq_hf.documents import Glossary
    from seq2seq_hf.errors import LanguageWarning, UserError
    from seq2seq_hf.metrics import evaluate_poet, evaluate_translator
    from seq2seq_hf.metrics.comparison import compare_translators
    from seq2seq_hf.model import RnnForCausalLM, RnnForSeq2SeqLM, RnnLMConfig, RnnSeq2SeqConfig
    from seq2seq_hf.poetry.checker import check_poem
    from seq2seq_hf.poetry.poet import Poet
    from seq2seq_hf.publish import deploy, export, push
    from seq2seq_hf.publish.trainer import RnnTrainer
    from seq2seq_hf.synthesis import synthesize
    from seq2seq_hf.text.tokenizer import train_tokenizer
    from seq2seq_hf.training.run import train
    from seq2seq_hf.translation import Translator

__version__ = "0.1.0"
__all__ = [
    "Glossary",
    "LanguageWarning",
    "Poet",
    "RnnForCausalLM",
    "RnnForSeq2SeqLM",
    "RnnLMConfig",
    "RnnSeq2SeqConfig",
    "RnnTrainer",
    "Translator",
    "UserError",
    "check_poem",
    "compare_translators",
    "deploy",
    "evaluate_poet",
    "evaluate_translator",
    "export",
    "push",
    "synthesize",
    "train",
    "train_tokenizer",
]

# Each name loads on first use, so that importing the package and --help take no time.
_HOMES = {
    "Glossary": "documents",
    "LanguageWarning": "errors",
    "Poet": "poetry.poet",
    "RnnForCausalLM": "model",
    "RnnForSeq2SeqLM": "model",
    "RnnLMConfig": "model",
    "RnnSeq2SeqConfig": "model",
    "RnnTrainer": "publish.trainer",
    "Translator": "translation",
    "UserError": "errors",
    "check_poem": "poetry.checker",
    "compare_translators": "metrics.comparison",
    "deploy": "publish",
    "evaluate_poet": "metrics",
    "evaluate_translator": "metrics",
    "export": "publish",
    "push": "publish",
    "synthesize": "synthesis",
    "train": "training.run",
    "train_tokenizer": "text.tokenizer",
}

auto_classes.register_lazily()


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with heap.one_collection():
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
