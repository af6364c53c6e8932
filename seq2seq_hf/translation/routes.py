"""Routes: the engines that take a text from one language to another, directly or through a pivot language."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from seq2seq_hf.errors import UserError
from seq2seq_hf.store.folder import CONFIG, shipped_models
from seq2seq_hf.text.languages import base_language
from seq2seq_hf.translation.engine import Engine
from seq2seq_hf.translation.language_check import TokenFrequencies
from seq2seq_hf.translation.options import Decoding
from seq2seq_hf.translation.runtime import Runtime

PIVOT_LANGUAGE = "en"
_TRADITIONAL_CHINESE = re.compile(r"(?i)zh[-_](?:hant|tw|hk|mo)\b")


class Stage(NamedTuple):
    engine: Engine
    runtime: Runtime
    token_frequencies: TokenFrequencies

    def resolve_decoding(self, options: Mapping[str, Any]) -> Decoding:
        return Decoding.resolve(options, self.runtime.get_generation_config())


class Route(NamedTuple):
    stages: tuple[Stage, ...]

    @property
    def source(self) -> str:
        return self.stages[0].engine.direction.source

    @property
    def target(self) -> str:
        return self.stages[-1].engine.direction.target


def find_shipped_pair(name: str | Path) -> list[str]:
    """Return the shipped models that translate the language pair `name`, such as `fr-en` or `fr-de`, in order.

    The list is empty if `name` is itself a model, or no pair of shipped languages.
    """
    languages = name.split("-") if isinstance(name, str) else []
    if (
        len(set(languages)) != 2
        or len(languages) != 2
        or languages[0] == PIVOT_LANGUAGE
        or Path(name, CONFIG).is_file()
    ):
        return []
    names = [f"{PIVOT_LANGUAGE}-{language}" for language in languages if language != PIVOT_LANGUAGE]
    return names if set(names) <= set(shipped_models()) else []


def is_shipped_pair(name: str) -> bool:
    return name in shipped_models() or bool(find_shipped_pair(name))


def chain_routes(first: Sequence[Route], second: Sequence[Route]) -> list[Route]:
    """Return the routes through a language that `first` and `second` share, those that start in `first` first."""
    routes = [
        Route(start.stages + end.stages)
        for starts, ends in ((first, second), (second, first))
        for start in starts
        for end in ends
        if start.target == end.source and start.source != end.target
    ]
    if not routes:
        raise UserError(f"No language links {_describe_routes(first)} with {_describe_routes(second)}.")
    return routes


def select_route(routes: Sequence[Route], to: str | None) -> Route:
    """Return the route into `to`, or else into its base language: `fr` for `fr-CA`."""
    if to is None:
        return routes[0]
    for normalize_code in (lambda code: code.casefold().replace("_", "-"), base_language):
        matches = [route for route in routes if normalize_code(route.target) == normalize_code(str(to))]
        if len(matches) == 1:
            return matches[0]
    pair = f"{routes[0].source}-{base_language(str(to))}"
    remedy = f" Use the model {pair}." if is_shipped_pair(pair) else ""
    raise UserError(f"This model cannot translate to {to!r}. It translates {_describe_routes(routes)}.{remedy}")


def convert_script(text: str, to: str | None) -> str:
    """Return `text` in Traditional characters if `to` is a Chinese locale that uses them, such as `zh-TW`."""
    if not (to and _TRADITIONAL_CHINESE.match(to.replace("_", "-"))):
        return text
    converted = _load_traditional_converter().convert(text)
    return converted if len(converted) == len(text) else text  # word offsets must stay valid


@cache
def _load_traditional_converter() -> Any:
    from opencc import OpenCC

    return OpenCC("s2tw")


def _describe_routes(routes: Sequence[Route]) -> str:
    return " and ".join(f"{route.source} to {route.target}" for route in routes)
