"""The Translate tab and the `/translate` endpoint.

The tab is one component, `translate.html` with `translate.js`. Its state lives in the browser, and the server only
answers requests, so no response can overwrite what a visitor has typed.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import gradio as gr

from seq2seq_hf.documents import SUFFIXES
from seq2seq_hf.errors import UserError
from seq2seq_hf.text.languages import EXAMPLES, base_language, language_name
from seq2seq_hf.ui.access import is_local_request
from seq2seq_hf.ui.catalog import Catalog, Route
from seq2seq_hf.ui.controls import ENCODINGS, SAMPLING_HELP, raise_as_api_error, validate_length
from seq2seq_hf.ui.explanation import compose_links, format_explanation, link_words
from seq2seq_hf.ui.markup import remove_flags
from seq2seq_hf.ui.translation_requests import (
    BEAM,
    GREEDY,
    MAX_BEAMS,
    MAX_CHARACTERS,
    MAX_FILE_BYTES,
    SAMPLING,
    Payload,
    get_beam_defaults,
    parse_options,
    parse_upload,
    read_document,
)

MAX_CONCURRENT_TEXTS, MAX_CONCURRENT_DOCUMENTS = 32, 4
_API_CONCURRENCY = 16
_PREVIEW_CHARACTERS = 1500
_TEMPERATURE, _TOP_K, _TOP_P = 0.8, 0, 0.9
# Name, label, strategy (empty for all), minimum, maximum, step and default.
_SLIDERS = (
    ("beams", "Beams", BEAM, 1, MAX_BEAMS, 1, 4),
    ("length_penalty", "Length penalty", BEAM, 0, 2, 0.05, 1),
    ("temperature", "Temperature", SAMPLING, 0.1, 2, 0.05, _TEMPERATURE),
    ("top_k", "Top-k", SAMPLING, 0, 200, 1, _TOP_K),
    ("top_p", "Top-p", SAMPLING, 0.05, 1, 0.05, _TOP_P),
    ("repetition_penalty", "Repetition penalty", "", 1, 2, 0.05, 1),
)
_HELP = SAMPLING_HELP | {
    "beams": "How many partial translations to keep at each step.",
    "length_penalty": "Higher values favour longer translations.",
    BEAM: "Follows several likely translations and keeps the best.",
    GREEDY: "Takes the likeliest token at each step.",
    SAMPLING: "Draws each token at random, so results vary.",
}


class TranslateTab:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._text_slots = threading.Semaphore(MAX_CONCURRENT_TEXTS)
        # A short search is mostly Python, so concurrent ones would only contend for the GIL.
        self._search_lock = threading.Lock()
        self._document_slots = threading.Semaphore(MAX_CONCURRENT_DOCUMENTS)
        self._document_progress: dict[str, list[float]] = {}
        """The fraction done of each running document, by the random id that its page chose."""

    def translate(
        self,
        text: str,
        direction: str | None = None,
        strategy: str = BEAM,
        beams: int | None = None,
        length_penalty: float | None = None,
        temperature: float = _TEMPERATURE,
        top_k: int = _TOP_K,
        top_p: float = _TOP_P,
        seed: int | str | None = None,
        repetition_penalty: float = 1.0,
        format: str = "text",
        glossary: str = "",
        request: gr.Request = None,  # type: ignore[assignment]
    ) -> tuple[str, str]:
        """Translate a text. Returns the translation, and HTML with its alternatives and attention."""
        payload = locals()
        with raise_as_api_error():
            text, route = _validate_text(text), self._catalog.find_route(direction, is_local_request(request))
            options = parse_options(payload, route)
            with self._search_lock:
                translation = route.translator.translate_detailed(text, route.target, format=str(format), **options)
        return translation.text, format_explanation(translation)

    def list_routes(self, _: Payload, is_local: bool) -> list[dict[str, Any]]:
        return [
            {
                "direction": label,
                "model": route.name,
                "source": route.source,
                "target": route.target,
                "names": {code: language_name(code) for code in (route.source, route.target)},
                "about": route.describe(),
                "examples": EXAMPLES.get(base_language(route.source), []),
                "defaults": get_beam_defaults(route),
            }
            for label, route in self._catalog.list_routes(is_local).items()
        ]

    def translate_text(self, payload: Payload, is_local: bool) -> dict[str, Any]:
        text, route = _validate_text(payload.get("text")), self._catalog.find_route(payload.get("direction"), is_local)
        with _acquire_slot(self._text_slots), self._search_lock:
            options = parse_options(payload, route)
            translation = route.translator.translate_detailed(text, route.target, **options)
            if route.pivot:  # the details are those of the second stage, so repeat the first for its links
                options["seed"] = translation.seed
                pivot = route.entries[0].translator.translate_detailed(text, route.pivot, **options)
                links = compose_links(link_words(text, pivot), link_words(pivot.text, translation))
            else:
                links = link_words(text, translation)
            return {
                "text": translation.text,
                "links": links,
                "explanation": format_explanation(translation, links),
                "detected_language": self._detect_other_language(text, "text", route),
            }

    def translate_document(self, payload: Payload, is_local: bool) -> dict[str, Any]:
        route, job_id = self._catalog.find_route(payload.get("direction"), is_local), str(payload.get("job_id"))
        upload = parse_upload(payload.get("file"), payload.get("encoding"))
        text, format = read_document(upload, route)
        fraction = [0.0]

        def record_progress(translated_count: int, read_count: int) -> None:
            if job_id not in self._document_progress:
                raise UserError("The translation was cancelled.")
            fraction[0] = translated_count / max(read_count, 1)

        with _acquire_slot(self._document_slots):
            self._document_progress[job_id] = fraction
            try:
                options = parse_options(payload, route) | {"format": format, "progress": record_progress}
                translation = route.translator.translate(text, route.target, **options)
            finally:
                self._document_progress.pop(job_id, None)
        suffix = upload.name.suffix
        suffix = "" if format == "lines" else ".po" if format == "po" else suffix or ".txt"
        return {
            "name": f"{upload.name.stem.removesuffix(f'.{route.source}')}.{route.target}{suffix}",
            "document": translation,
            "source_text": _truncate_text(text),
            "text": _truncate_text(translation),
            "detected_language": self._detect_other_language(text, format, route),
        }

    def get_document_progress(self, payload: Payload, _: bool) -> float:
        return self._document_progress.get(str(payload.get("job_id")), [0.0])[0]

    def cancel_document(self, payload: Payload, _: bool) -> None:
        self._document_progress.pop(str(payload.get("job_id")), None)

    def _detect_other_language(self, text: str, format: str, route: Route) -> str | None:
        """Each model tells only its own two languages apart, so ask every one that reads `route.source`."""
        for other in (route, *self._catalog.list_routes(False).values()):
            is_applicable = other.source == route.source and not other.pivot
            if is_applicable and other.translator.suggest_target(text, other.target, format=format):
                return other.target
        return None

    def render(self) -> None:
        methods = [
            self.list_routes,
            self.translate_text,
            self.translate_document,
            self.get_document_progress,
            self.cancel_document,
        ]
        gr.HTML(
            html_template=_build_markup(),
            js_on_load=_read_asset("translate.js"),
            server_functions=list(map(_create_server_function, methods)),
            apply_default_css=False,
            elem_id="translator",
            routes=self.list_routes({}, is_local=False),
            max_characters=MAX_CHARACTERS,
            max_file_bytes=MAX_FILE_BYTES,
        )
        gr.api(self.translate, api_name="translate", concurrency_limit=_API_CONCURRENCY)


def _validate_text(text: object) -> str:
    if not (text := validate_length(text, MAX_CHARACTERS, "The text")).strip():
        raise UserError("Type something to translate.")
    return text


def _truncate_text(text: str) -> str:
    return text if len(text) <= _PREVIEW_CHARACTERS else f"{text[:_PREVIEW_CHARACTERS]}…"


@contextmanager
def _acquire_slot(slots: threading.Semaphore) -> Iterator[None]:
    """Server functions bypass Gradio's queue, so they need a limit of their own."""
    if not slots.acquire(blocking=False):
        raise UserError("The demo is busy. Press Translate again in a moment.")
    try:
        yield
    finally:
        slots.release()


def _create_server_function(method: Callable[[Payload, bool], Any]) -> Callable[..., Any]:
    """Wrap `method` for `translate.js`, which receives a `UserError` as `{error}`."""

    def call_method(payload: Any, request: gr.Request) -> Any:
        try:
            return method(payload if isinstance(payload, dict) else {}, is_local_request(request))
        except UserError as error:
            return {"error": remove_flags(str(error))}

    call_method.__name__ = method.__name__
    return call_method


def _read_asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _build_markup() -> str:
    sliders = "".join(
        f'<div class="control" data-strategy="{strategy}"><label for="{name}">{label}</label>'
        f'<span class="value"></span><input type="range" id="{name}" name="{name}" min="{minimum}" max="{maximum}" '
        f'step="{step}" value="{default}" aria-describedby="{name}-help">'
        f'<small id="{name}-help">{_HELP[name]}</small></div>'
        for name, label, strategy, minimum, maximum, step, default in _SLIDERS
    )
    strategies = "".join(
        f'<label class="strategy"><input type="radio" name="strategy" value="{name}"{" checked" * (name == BEAM)}>'
        f"<span>{name} <small>{_HELP[name]}</small></span></label>"
        for name in (BEAM, GREEDY, SAMPLING)
    )
    return Template(_read_asset("translate.html")).substitute(
        sliders=sliders,
        strategies=strategies,
        sampling=SAMPLING,
        seed_help=_HELP["seed"],
        suffixes=" ".join(suffix for suffix in SUFFIXES if suffix not in (".text", ".markdown", ".htm", ".pot")),
        max_megabytes=MAX_FILE_BYTES // 10**6,
        encodings="".join(f'<option value="{code}">{escape(label)}</option>' for label, code in ENCODINGS.items()),
    )
