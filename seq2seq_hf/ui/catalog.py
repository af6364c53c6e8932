"""The models that the demo offers. Visitors choose among these by label, and never name a path or a Hub id."""

import contextlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from pathlib import Path
from typing import Any, Self

from seq2seq_hf.errors import UserError
from seq2seq_hf.poetry.poet import Poet
from seq2seq_hf.store.facts import Facts
from seq2seq_hf.store.folder import CONFIG, GENERATION_CONFIG, find_model, placeholder_path, short_names
from seq2seq_hf.store.loading import task_of_model
from seq2seq_hf.text.languages import language_name
from seq2seq_hf.translation import Translator
from seq2seq_hf.ui.controls import validate_choice

RUNS_DIRECTORY = Path("runs")


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    address: str
    """What loads the model, as far as visitors may know it."""
    directory: Path
    is_translator: bool
    config: dict[str, Any]
    facts: Facts

    @classmethod
    def read(cls, name: str, address: str, directory: Path) -> Self:
        is_translator = task_of_model(directory) == "translation"
        config = json.loads((directory / CONFIG).read_bytes())
        return cls(name, address, directory, is_translator, config, Facts.read(directory))

    @cached_property
    def translator(self) -> Translator:
        return Translator.from_pretrained(self.directory, threads=1)  # several requests may run at once

    @cached_property
    def generation_defaults(self) -> dict[str, Any]:
        return json.loads((self.directory / GENERATION_CONFIG).read_bytes())

    @property
    def directions(self) -> list[tuple[str, str]]:
        if not self.is_translator:
            return []
        source, target = self.config.get("languages") or ("source", "target")
        return [(source, target), (target, source)][: 1 + self.config["both_directions"]]


@dataclass(frozen=True)
class Route:
    """One direction of one model, or of two models that share the language `pivot`."""

    source: str
    target: str
    entries: tuple[Entry, ...]
    pivot: str | None = None

    @property
    def name(self) -> str:
        return " + ".join(entry.name for entry in self.entries)

    @property
    def translator(self) -> Translator:
        first, *rest = (entry.translator for entry in self.entries)
        return Translator.chain(first, *rest) if rest else first

    def describe(self) -> str:
        if self.pivot:
            return f"Translated through {language_name(self.pivot)}, so the errors of two models add up."
        return self.entries[0].facts.summary("sentence pairs")


class Catalog:
    """`entries` are public. The models in `runs_directory` are offered only to local requests."""

    def __init__(self, models: Sequence[str | Path], runs_directory: Path | None = None) -> None:
        self.runs_directory = runs_directory and runs_directory.absolute()
        self.entries: list[Entry] = []
        self.poets: dict[str, tuple[Poet, str]] = {}
        """By name, each with a line about it."""
        for name, model in short_names(models).items():
            directory = find_model(model)
            is_path = Path(model).expanduser().exists() and not str(model).startswith(f"{RUNS_DIRECTORY}/")
            self.entries.append(entry := Entry.read(name, placeholder_path(name) if is_path else str(model), directory))
            if entry.is_translator:
                entry.translator.translate("")  # a damaged model must fail at the start
            else:
                self.poets[name] = Poet.from_pretrained(directory), entry.facts.summary("poems")
        routes = list(_list_direct_routes(self.entries))
        self._public_routes: dict[str, Route] = {}
        for route in (*routes, *_list_pivot_routes(routes)):
            label = _format_label(route)
            self._public_routes[f"{label} ({route.name})" if label in self._public_routes else label] = route

    def list_runs(self) -> dict[str, Entry]:
        """Return each readable model in the runs directory by name, the newest first."""
        runs = []
        for config_path in self.runs_directory.glob(f"*/{CONFIG}") if self.runs_directory else ():
            with contextlib.suppress(UserError, OSError, ValueError):
                modified_at = config_path.stat().st_mtime_ns
                runs.append((modified_at, _read_run(config_path.parent, modified_at)))
        return {entry.name: entry for _, entry in sorted(runs, key=lambda run: -run[0])}

    def list_routes(self, include_runs: bool) -> dict[str, Route]:
        """Return the routes by label, such as `English → French`."""
        run_routes = _list_direct_routes(self.list_runs().values() if include_runs else ())
        return self._public_routes | {f"{_format_label(route)} ({route.name})": route for route in run_routes}

    def find_route(self, direction: object, include_runs: bool) -> Route:
        """Return the route for a label or for codes such as `fr-en`; for None, the first."""
        for routes in map(self.list_routes, (False, include_runs)):  # a public route needs no directory scan
            for label, route in routes.items():
                if direction in (None, label, f"{route.source}-{route.target}"):
                    return route
        if not routes:
            raise UserError("There is no translator.")
        return routes[validate_choice(direction, routes, "the languages")]


@lru_cache(maxsize=256)
def _read_run(directory: Path, modified_at: int) -> Entry:
    name = f"{RUNS_DIRECTORY}/{directory.name}"
    return Entry.read(name, name, find_model(directory))


def _format_label(route: Route) -> str:
    return f"{language_name(route.source)} → {language_name(route.target)}"


def _list_direct_routes(entries: Iterable[Entry]) -> Iterator[Route]:
    return (Route(source, target, (entry,)) for entry in entries for source, target in entry.directions)


def _list_pivot_routes(direct_routes: Sequence[Route]) -> Iterator[Route]:
    covered_pairs = {(route.source, route.target) for route in direct_routes}
    for first, second in product(direct_routes, repeat=2):
        pair = first.source, second.target
        if first.target == second.source and first.source != second.target and pair not in covered_pairs:
            covered_pairs.add(pair)
            yield Route(*pair, first.entries + second.entries, pivot=first.target)
