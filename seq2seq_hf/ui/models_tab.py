"""The Models tab: each model's card."""

from collections.abc import Sequence

import gradio as gr

from seq2seq_hf.store.card import build_model_card, describe_purpose
from seq2seq_hf.store.folder import CURVES, MODEL_FILES, SHORTLISTS
from seq2seq_hf.ui.catalog import Entry
from seq2seq_hf.ui.markup import encode_data_url


def render_models(entries: Sequence[Entry]) -> None:
    for index, entry in enumerate(entries):
        paths = (entry.directory / name for name in (*MODEL_FILES, SHORTLISTS))
        megabytes = sum(path.stat().st_size for path in paths if path.is_file()) / 1e6
        with gr.Accordion(f"{entry.name}: {describe_purpose(entry.config)}, {megabytes:.1f} MB", open=index == 0):
            create_card_view(format_card(entry))


def create_card_view(text: str = "") -> gr.Markdown:
    return gr.Markdown(text, elem_classes="card", latex_delimiters=[])


def format_card(entry: Entry) -> str:
    """Return the card as Markdown without its title, with the curves inlined."""
    text = build_model_card(entry.directory, entry.address).text.strip().partition("\n")[2]
    if (curves_path := entry.directory / CURVES).is_file():
        text = text.replace(f"]({CURVES})", f"]({encode_data_url(curves_path.read_bytes(), 'image/png')})")
    return text
