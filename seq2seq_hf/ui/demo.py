"""Putting the tabs together and serving them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gradio as gr
import torch
from starlette.middleware import Middleware

from seq2seq_hf import heap
from seq2seq_hf.errors import UserError
from seq2seq_hf.store.folder import shipped_models
from seq2seq_hf.translation.attention_plot import ATTENTION_CSS
from seq2seq_hf.ui.access import AccessMiddleware, is_local_request, is_loopback_host
from seq2seq_hf.ui.blocks import StatelessBlocks
from seq2seq_hf.ui.catalog import RUNS_DIRECTORY, Catalog
from seq2seq_hf.ui.controls import PAGE_ONLY
from seq2seq_hf.ui.models_tab import render_models
from seq2seq_hf.ui.poems_tab import PoemsTab
from seq2seq_hf.ui.translate_tab import TranslateTab

MAX_QUEUE = 64
_CACHE_SWEEP_SECONDS, _CACHE_LIFETIME_SECONDS = 600, 80_000
_DIRECTORY = Path(__file__).parent
_HEADER = (
    "<header><h1>seq2seq-hf</h1><p>Small LSTM models that translate and write classical Chinese poems.</p></header>"
)
_THEME = gr.themes.Default(
    primary_hue="indigo", font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]
).set(  # the default colours have too little contrast
    body_text_color_subdued="*neutral_600",
    body_text_color_subdued_dark="*neutral_300",
    color_accent="*primary_600",
    block_title_text_color="*neutral_700",
    block_label_text_color="*neutral_700",
    input_placeholder_color="*neutral_500",
    input_placeholder_color_dark="*neutral_400",
    button_primary_background_fill="*primary_600",
    button_primary_background_fill_hover="*primary_700",
    link_text_color="*primary_700",
    link_text_color_dark="*primary_300",
)


def build_demo(models: Sequence[str | Path] | None = None, *, training: bool = False) -> gr.Blocks:
    """Return the demo for `models`, by default the shipped ones. Without `training`, that tab's events do not exist."""
    catalog = Catalog(models or shipped_models(), RUNS_DIRECTORY if training else None)
    has_translators = bool(catalog.list_routes(include_runs=False))
    # This removes downloaded archives and abandoned uploads, and every file when the demo exits.
    cache_policy = (_CACHE_SWEEP_SECONDS, _CACHE_LIFETIME_SECONDS)
    with StatelessBlocks(title="seq2seq-hf", analytics_enabled=False, delete_cache=cache_policy) as demo:
        gr.HTML(_HEADER, elem_id="header", js_on_load=(_DIRECTORY / "page.js").read_text(encoding="utf-8"))
        with gr.Tabs(selected="translate" if has_translators else "poems") as tabs:
            if has_translators or training:
                with gr.Tab("Translate", id="translate"):
                    TranslateTab(catalog).render()
            if catalog.poets:
                with gr.Tab("Poems", id="poems"):
                    PoemsTab(catalog).render()
            if training:
                from seq2seq_hf.ui.train_tab import TrainTab

                with gr.Tab("Train", id="train") as tab, demo.restrict_to_local():
                    (train_tab := TrainTab(catalog)).render(tabs, tab)
                demo.unload(train_tab.delete_uploads)
            with gr.Tab("Models", id="models"):
                render_models(catalog.entries)
        if training:
            demo.load(_hide_training_unless_local, None, gr.HTML(), **PAGE_ONLY)
    return demo.queue(max_size=MAX_QUEUE)


def _hide_training_unless_local(request: gr.Request) -> str:
    """Gradio ignores `visible=False` for a tab that has not been opened. The tab's events do the refusing."""
    return "" if is_local_request(request) else '<style>[data-tab-id="train"] { display: none !important; }</style>'


def launch(
    models: Sequence[str | Path] | None = None,
    *,
    training: bool = True,
    share: bool | None = None,
    server_name: str | None = None,
    **options: Any,
) -> gr.Blocks:
    """Serve the demo, on loopback unless told otherwise. Wherever others can reach it, training is off.

    `options` go to Gradio's `launch`.
    """
    # Resolved here, because in a hosted notebook Gradio would create a public link by default.
    share = os.environ.get("GRADIO_SHARE", "").lower() == "true" if share is None else share
    server_name = server_name or os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1")
    is_behind_proxy = options.get("root_path") or os.environ.get("GRADIO_ROOT_PATH")
    is_public = share or is_behind_proxy or not is_loopback_host(server_name) or "SPACE_ID" in os.environ
    training = training and not is_public
    torch.set_num_threads(1)  # a request is too small for more, and several may run at once
    heap.share_one_heap()
    heap.keep_few_kernels()
    demo = build_demo(models, training=training)
    heap.spare_what_is_loaded()
    defaults: dict[str, Any] = {
        "theme": _THEME,
        "css_paths": sorted(_DIRECTORY.glob("*.css")),
        "head": f"<style>{ATTENTION_CSS}</style>",  # Gradio rewrites `css`, and cannot handle nested rules
        "footer_links": ["api"],
        "enable_monitoring": False,
        "run_history": False,
        "ssr_mode": False,  # its Node proxy would make every request look forwarded
        "state_session_capacity": 200,
        "app_kwargs": {"middleware": [Middleware(AccessMiddleware, training=training)]},
    }
    try:
        demo.launch(share=share, server_name=server_name, **defaults | options)
    except OSError as error:
        raise UserError(f"Cannot start the demo: {error}") from error
    return demo
