"""The Translator."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, overload

from seq2seq_hf.documents import detect_format
from seq2seq_hf.store.folder import CONFIG, SHIPPED
from seq2seq_hf.store.loading import ModelData, Saved, build_model, extract_model_data, read_model_data, report_damage
from seq2seq_hf.store.shortlists import Shortlist
from seq2seq_hf.text.tokenizer import configure_for_plain_text
from seq2seq_hf.translation.direction import Direction
from seq2seq_hf.translation.engine import Engine
from seq2seq_hf.translation.files import open_atomic_output, open_texts
from seq2seq_hf.translation.language_check import TokenFrequencies
from seq2seq_hf.translation.request import GlossarySource, ProgressCallback, Request
from seq2seq_hf.translation.results import Translation
from seq2seq_hf.translation.routes import Route, Stage, chain_routes, find_shipped_pair, select_route
from seq2seq_hf.translation.runtime import Runtime, resolve_thread_count

if TYPE_CHECKING:
    import torch
    from transformers import PreTrainedTokenizerFast

    from seq2seq_hf.model import RnnForSeq2SeqLM

# A beam this far behind in log-probability all but never wins, and dropping it halves the work.
_PRUNING_THRESHOLD = 3.0


class Translator:
    """Translates texts of any shape with a sentence-level model. One instance can serve several threads.

    It can be pickled, and used on both sides of a fork. It follows its `model` when that is trained or moved.

    Args:
        shortlists: By target language. Training saves them, and `from_pretrained` finds them.
        fast: Prune beams early and, with shortlists, score only the tokens on them, in int8. Without it, the search is
            that of `generate()`, with limits on length and loops.
        threads: How many batches to search at once on a CPU; by default `OMP_NUM_THREADS`, or one for each core.
    """

    def __init__(
        self,
        model: RnnForSeq2SeqLM,
        tokenizer: PreTrainedTokenizerFast,
        shortlists: Mapping[str, Shortlist] | None = None,
        *,
        fast: bool = True,
        threads: int | None = None,
    ) -> None:
        data = extract_model_data(Saved(model.eval(), tokenizer, dict(shortlists or {})))
        self._initialize(data, model, tokenizer, fast, threads)

    @classmethod
    def from_pretrained(
        cls,
        name: str | Path,
        *,
        device: str | torch.device = "cpu",
        fast: bool = True,
        threads: int | None = None,
        revision: str | None = None,
        token: str | bool | None = None,
    ) -> Self:
        """Load a directory, a Hub id, or an ordered pair of shipped languages such as `en-fr` or `de-zh`.

        On a CPU this does not import torch.
        """
        if names := find_shipped_pair(name):
            first, *rest = (
                cls.from_pretrained(SHIPPED / item, device=device, fast=fast, threads=threads) for item in names
            )
            return cls.chain(first, *rest) if rest else first._with_routes(first._routes[::-1])
        data, translator = read_model_data(name, "translation", revision=revision, token=token), cls.__new__(cls)
        model = None if str(device) == "cpu" else build_model(data, device)
        translator._initialize(data, model, None, fast, threads)
        return translator

    @classmethod
    def chain(cls, first: Self, second: Self) -> Self:
        """Return a translator that pivots through the language that `first` and `second` share.

        `chain(en_fr, en_de)` translates French to German and back. Its `model` and `tokenizer` are those of `second`.
        """
        return second._with_routes(chain_routes(first._routes, second._routes))

    def _initialize(self, data: ModelData, model: Any, tokenizer: Any, fast: bool, threads: int | None) -> None:
        self.config, self.shortlists = data.config, data.shortlists
        self._runtime = Runtime(data if fast else data._replace(shortlists={}), model, tokenizer)
        with report_damage(data.name, CONFIG):
            directions = Direction.all_of(data.config, data.tokenizer, data.tokenizer_config)
            if model is None:
                self._runtime.onnx_backend.prepare(directions[0])
        backend_tokenizer = configure_for_plain_text(data.tokenizer)
        options = _PRUNING_THRESHOLD if fast else math.inf, resolve_thread_count(threads)
        self._engines = [
            Engine(self._runtime.get_backend, data.config, backend_tokenizer, direction, *options)
            for direction in directions
        ]
        frequencies = TokenFrequencies(backend_tokenizer, data.shortlists)
        self._routes = [Route((Stage(engine, self._runtime, frequencies),)) for engine in self._engines]

    @property
    def model(self) -> RnnForSeq2SeqLM:
        """The transformers model. From its first use on, each call checks whether its weights have changed."""
        return self._runtime.get_model()

    @property
    def tokenizer(self) -> PreTrainedTokenizerFast:
        return self._runtime.get_tokenizer()

    @property
    def generation_defaults(self) -> Mapping[str, Any]:
        """The model's generation config, which supplies `num_beams` and `length_penalty`."""
        return self._runtime.get_generation_config()

    @property
    def directions(self) -> list[tuple[str, str]]:
        """The `(source, target)` languages that the model knows, the default first."""
        return [(route.source, route.target) for route in self._routes]

    def direction(self, to: str | None = None) -> tuple[str, str]:
        """The source and target language that `to` selects."""
        route = select_route(self._routes, to)
        return route.source, route.target

    @overload
    def translate(self, text: str, to: str | None = None, **options: Any) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, text: Iterable[str], to: str | None = None, **options: Any) -> list[str]: ...
    def translate(self, text: str | Iterable[str], to: str | None = None, **options: Any) -> str | list[str]:
        """Translate a text, or each of several. Layout, markup, numbers, links and unknown names survive.

        Args:
            to: The target language; by default the model's second. A regional code such as `fr-CA` is accepted.
            options: `format`, `glossary`, `progress` and `check_language`, as for `translate_stream`; `num_beams`
                (1 is greedy), `length_penalty`, `repetition_penalty`; for sampling `do_sample`, `temperature`,
                `top_k`, `top_p` and `seed`.
        """
        if isinstance(text, str) or not isinstance(text, Iterable):
            return next(self.translate_stream([text], to, **options))
        return list(self.translate_stream(text, to, **options))

    def translate_stream(
        self,
        texts: Iterable[str],
        to: str | None = None,
        *,
        format: str = "text",
        glossary: GlossarySource = None,
        progress: ProgressCallback | None = None,
        check_language: bool = True,
        **options: Any,
    ) -> Iterator[str]:
        """Like `translate`, but lazy: it reads a few thousand sentences ahead, however many there are.

        Args:
            format: The format of each text: `text`, `lines`, `markdown`, `html`, `srt`, `vtt` or `po`.
            glossary: A `Glossary`, a mapping from terms to translations, or the path of a two-column file.
            progress: Called with the number of characters translated and the number read so far.
            check_language: Issue a `LanguageWarning` if the texts are in another of the model's languages.
        """
        return Request(self._routes, to, format, glossary, check_language, options).translate(texts, progress)

    def translate_file(
        self,
        source: str | Path,
        target: str | Path,
        to: str | None = None,
        *,
        format: str | None = None,
        encoding: str = "utf-8",
        **options: Any,
    ) -> None:
        """Translate a file, whose suffix is the default for `format`. `target` is written atomically, in UTF-8."""
        format = format or detect_format(source, self.direction(to)[0])
        with (
            open_texts(Path(source), encoding, format) as (texts, update_bar),
            open_atomic_output(Path(target), [source, options.get("glossary")]) as output,
        ):
            options.setdefault("progress", update_bar)
            output.writelines(self.translate_stream(texts, to, format=format, **options))

    def translate_detailed(
        self,
        text: str,
        to: str | None = None,
        *,
        format: str = "text",
        glossary: GlossarySource = None,
        check_language: bool = True,
        **options: Any,
    ) -> Translation:
        """What `translate` gives, with each sentence's alternatives, word confidences and attention.

        Through a pivot language, the sentences are those of the last stage.
        """
        return Request(self._routes, to, format, glossary, check_language, options).explain(text)

    def suggest_target(self, text: str, to: str | None = None, *, format: str = "text") -> str | None:
        """Return the `to` that fits `text`, if that is clearly not in the source language of the given `to`."""
        return Request(self._routes, to, format, None, False, {}).suggest_target(text)

    def _with_routes(self, routes: list[Route]) -> Self:
        translator = copy.copy(self)
        translator._routes = routes
        return translator
