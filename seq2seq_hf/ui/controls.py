"""Controls that several tabs use, and the server-side validation of their values."""

import contextlib
from collections.abc import Collection, Iterator
from typing import Any

import gradio as gr

from seq2seq_hf.errors import UserError
from seq2seq_hf.ui.markup import remove_flags

# For an event that only the page uses. Plain HTTP can still call it, so it must be safe for anyone.
PAGE_ONLY: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
ENCODINGS = {
    "UTF-8": "utf-8",
    "Western (Windows-1252, ANSI)": "cp1252",
    "Central European (Windows-1250)": "cp1250",
    "Cyrillic (Windows-1251)": "cp1251",
    "Simplified Chinese (GBK)": "gb18030",
    "Traditional Chinese (Big5)": "big5",
    "Japanese (Shift JIS)": "cp932",
    "Korean (EUC-KR)": "cp949",
    "Mac Roman": "mac_roman",
}
SAMPLING_HELP = {
    "temperature": "Low keeps to the likeliest words; high takes risks.",
    "top_k": "Draw only from this many likeliest tokens; 0 allows all.",
    "top_p": "Draw only from the likeliest tokens that add up to this probability.",
    "seed": "The same seed and settings give the same result.",
    "repetition_penalty": "Above 1, a token that has been used becomes less likely.",
}


def disable_preprocessing[Component: gr.components.Component](component: Component) -> Component:
    """Turn off Gradio's own validation, which would log the visitor's value. The handler must validate it."""
    component.preprocess = lambda payload: payload  # type: ignore[method-assign]
    return component


@contextlib.contextmanager
def raise_as_api_error() -> Iterator[None]:
    """Turn a `UserError` into the error that an API client receives, without logging it."""
    try:
        yield
    except UserError as error:
        raise gr.Error(remove_flags(str(error)), print_exception=False) from None


def validate_choice(value: object, choices: Collection[str], name: str) -> str:
    if not isinstance(value, str) or value not in choices:
        raise UserError(f"Choose {name}: {', '.join(choices)}.")
    return value


def validate_length(text: object, max_length: int, name: str) -> str:
    """Return a text box's value. Gradio enforces neither its type nor its length, and a cleared box may hold None."""
    if not isinstance(text := "" if text is None else text, str):
        raise UserError(f"{name} must be a string, not {type(text).__name__}.")
    if len(text) > max_length:
        raise UserError(f"{name} has {len(text):,} characters, and the limit is {max_length:,}.")
    return text


def validate_maximum(number: Any, maximum: int, name: str) -> Any:
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if float(number) <= maximum:
            return number
    raise UserError(f"{name} must be a number, and at most {maximum}.")


def parse_seed(seed: Any) -> Any:
    """Return a typed seed as an integer, or None if it is blank. The library rejects any other value by name."""
    with contextlib.suppress(ValueError, AttributeError):
        return int(seed) if seed.strip() else None
    return seed


def create_slider(*args: Any, **kwargs: Any) -> gr.Slider:
    kwargs.setdefault("min_width", 220)
    return disable_preprocessing(gr.Slider(*args, **kwargs))


def create_sampling_controls(temperature: float, top_k: int, top_p: float) -> list[gr.components.Component]:
    seed_options: dict[str, Any] = {"placeholder": "random", "max_lines": 1, "min_width": 160}
    return [
        create_slider(0.1, 2, value=temperature, step=0.05, label="Temperature", info=SAMPLING_HELP["temperature"]),
        create_slider(0, 200, value=top_k, step=1, label="Top-k", info=SAMPLING_HELP["top_k"]),
        create_slider(0.05, 1, value=top_p, step=0.05, label="Top-p", info=SAMPLING_HELP["top_p"]),
        gr.Textbox("", label="Seed", info=SAMPLING_HELP["seed"], **seed_options),
    ]
