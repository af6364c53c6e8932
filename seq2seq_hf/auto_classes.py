"""Making transformers' Auto classes load our models after `import seq2seq_hf`, which must not import torch.

Once transformers has loaded `AutoConfig`, each model type gets a placeholder config class. Its first use imports
`seq2seq_hf.model`, which registers the real classes.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_AUTO_CONFIG_MODULE = "transformers.models.auto.configuration_auto"
_CONFIG_CLASS_NAMES = {"rnn_seq2seq": "RnnSeq2SeqConfig", "rnn_lm": "RnnLMConfig"}


def register_lazily() -> None:
    if module := sys.modules.get(_AUTO_CONFIG_MODULE):
        _register_placeholders(module)
    else:
        sys.meta_path.insert(0, _AutoConfigFinder())


class _AutoConfigFinder:
    """An import hook that runs `_register_placeholders` after the module of `AutoConfig`."""

    def find_spec(self, name: str, path: Any, target: ModuleType | None = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name == _AUTO_CONFIG_MODULE else None
        if spec:
            execute_module = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute_module(module)
                _register_placeholders(module)

            spec.loader.exec_module = execute_and_register
        return spec


def _register_placeholders(module: ModuleType) -> None:
    for model_type, class_name in _CONFIG_CLASS_NAMES.items():
        if model_type not in module.CONFIG_MAPPING:
            module.AutoConfig.register(model_type, _create_placeholder(class_name))


def _create_placeholder(class_name: str) -> type:
    def import_class() -> Any:
        return getattr(importlib.import_module("seq2seq_hf.model"), class_name)

    class ConfigPlaceholder:
        def __new__(cls, *arguments: Any, **options: Any) -> Any:
            return import_class()(*arguments, **options)

        @staticmethod
        def from_dict(*arguments: Any, **options: Any) -> Any:
            return import_class().from_dict(*arguments, **options)

    return ConfigPlaceholder
