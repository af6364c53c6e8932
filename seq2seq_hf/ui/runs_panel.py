"""The part of the Train tab that offers each model in `runs/`: use, download, compare and publish."""

import shutil
import tempfile
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from seq2seq_hf.errors import UserError
from seq2seq_hf.store.card import describe_purpose
from seq2seq_hf.ui.catalog import Catalog, Entry
from seq2seq_hf.ui.comparison import format_comparison
from seq2seq_hf.ui.controls import PAGE_ONLY, disable_preprocessing, validate_choice, validate_length
from seq2seq_hf.ui.markup import format_message, format_note
from seq2seq_hf.ui.models_tab import create_card_view, format_card
from seq2seq_hf.ui.translation_requests import MAX_CHARACTERS

_SELECT_MODEL = "name => window.dispatchEvent(new CustomEvent('seq2seq-hf:select-model', { detail: name }))"
_START_DOWNLOAD = """file => {
    if (file) Object.assign(document.createElement("a"), { href: file.url, download: file.orig_name }).click();
}"""
_WITH_SPINNER: dict[str, Any] = PAGE_ONLY | {"show_progress": "minimal"}


class RunsPanel:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._archive_directory = tempfile.TemporaryDirectory(prefix="seq2seq-hf-")

    def list_translators(self) -> dict[str, Entry]:
        entries = {entry.name: entry for entry in self._catalog.entries} | self._catalog.list_runs()
        return {name: entry for name, entry in entries.items() if entry.is_translator}

    def build_updates(self, selected_names: list[str]) -> dict[Any, Any]:
        """Return updates that list the current runs, and select `selected_names`: a model and its rival, if given."""
        runs, translators = self._catalog.list_runs(), self.list_translators()
        values: list[dict[str, Any]] = [{"value": name} for name in selected_names]
        model, rival = [*values, {}, {}][:2]
        return {
            self._container: gr.update(visible=bool(runs)),
            self._model: gr.update(choices=[(_describe_run(entry), name) for name, entry in runs.items()], **model),
            self._rival: gr.update(choices=list(translators), **rival),
        }

    def show_run(self, name: str) -> tuple[str, str, Any]:
        """Return the run's card, an empty result of the last action, and whether it can translate."""
        entry = self._catalog.list_runs().get(str(name))
        return format_card(entry) if entry else "", "", gr.update(interactive=bool(entry and entry.is_translator))

    def compare_models(self, name: str, rival_name: str | None, text: str | None) -> str:
        try:
            if not rival_name or rival_name == name:
                return format_note("Choose another model to compare this one with.")
            translators = self.list_translators()
            rival = translators[validate_choice(rival_name, translators, "a model")]
            return format_comparison(self._find_run(name), rival, validate_length(text, MAX_CHARACTERS, "The sentence"))
        except UserError as error:
            return format_message(str(error))

    def create_archive(self, name: str) -> tuple[str | None, str]:
        from seq2seq_hf.publish import export

        try:
            directory = self._find_run(name).directory
            with tempfile.TemporaryDirectory() as parent:
                export(directory, Path(parent, directory.name))
                base_name = str(Path(self._archive_directory.name, directory.name))
                return shutil.make_archive(base_name, "zip", parent, directory.name), ""
        except UserError as error:
            return None, format_message(str(error))

    def publish_model(self, name: str, repo_id: str | None, is_public: bool) -> str:
        from seq2seq_hf.publish import push

        try:
            url = escape(push(self._find_run(name).directory, (repo_id or "").strip(), public=is_public is True))
        except UserError as error:
            return format_message(str(error))
        return f'<p role="status">Published at <a href="{url}" target="_blank" rel="noreferrer">{url}</a></p>'

    def _find_run(self, name: str) -> Entry:
        runs = self._catalog.list_runs()
        return runs[validate_choice(name, runs, "a model")]

    def render(self, tabs: gr.Tabs) -> list[Any]:
        """Return the components that `build_updates` updates."""
        with gr.Column(visible=False, elem_id="runs") as self._container:
            gr.Markdown("## Your models")
            self._model = model = disable_preprocessing(gr.Dropdown([], label="Trained model", filterable=False))
            with gr.Row():
                use, download = gr.Button("Use it in Translate", variant="primary"), gr.Button("Download the model")
            outcome, archive = gr.HTML(), gr.File(visible=False)
            with gr.Row():
                self._rival = rival = disable_preprocessing(
                    gr.Dropdown([], label="Compare with", filterable=False, min_width=260)
                )
                sentence = gr.Textbox(
                    label="Sentence to compare on", placeholder="optional; press Enter", max_lines=1, min_width=260
                )
            comparison = gr.HTML(elem_id="comparison")
            with gr.Accordion("Publish on the Hugging Face Hub", open=False):
                info = "Uses your login from `hf auth login`. The model and its card are uploaded, never your pairs."
                repo_id = gr.Textbox(label="Repository", placeholder="user/my-model", info=info, max_lines=1)
                is_public, publish = gr.Checkbox(label="Make it public"), gr.Button("Publish")
                publication = gr.HTML(elem_id="publication")
            with gr.Accordion("Model card", open=False):
                card = create_card_view()

        latest_only: dict[str, Any] = {"trigger_mode": "always_last"}
        model.change(self.show_run, model, [card, publication, use], **PAGE_ONLY, **latest_only)
        triggers = [model.change, rival.change, sentence.submit]
        gr.on(triggers, self.compare_models, [model, rival, sentence], comparison, **_WITH_SPINNER, **latest_only)
        use.click(None, model, js=_SELECT_MODEL, **PAGE_ONLY)
        use.click(lambda: gr.Tabs(selected="translate"), None, tabs, **PAGE_ONLY)
        download.click(self.create_archive, model, [archive, outcome], **_WITH_SPINNER).success(
            None, archive, js=_START_DOWNLOAD, **PAGE_ONLY
        )
        publish.click(self.publish_model, [model, repo_id, is_public], publication, **_WITH_SPINNER)
        return [self._container, model, rival]


def _describe_run(entry: Entry) -> str:
    scores = next(iter(entry.facts.dev.values()), None)
    score = f", dev BLEU {scores['bleu']:.1f}" if isinstance(scores, dict) else ""
    return f"{entry.name}: {describe_purpose(entry.config)}{score}"
