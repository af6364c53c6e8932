"""The Train tab. Its events answer only local requests, and do not exist in a public demo."""

import contextlib
import itertools
import re
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr

from seq2seq_hf.errors import UserError
from seq2seq_hf.store.folder import SHIPPED
from seq2seq_hf.training.recipe import load_recipe
from seq2seq_hf.ui import lesson
from seq2seq_hf.ui.access import MAX_UPLOAD_BYTES
from seq2seq_hf.ui.catalog import RUNS_DIRECTORY, Catalog
from seq2seq_hf.ui.controls import (
    ENCODINGS,
    PAGE_ONLY,
    create_slider,
    disable_preprocessing,
    validate_choice,
    validate_maximum,
)
from seq2seq_hf.ui.markup import format_message, format_note
from seq2seq_hf.ui.runs_panel import RunsPanel
from seq2seq_hf.ui.training_data import AUTOMATIC, DataForm
from seq2seq_hf.ui.training_job import Job, Run
from seq2seq_hf.ui.training_progress import format_progress

MAX_MINUTES = 120
FROM_SCRATCH = "Random weights (from scratch)"
_POLL_SECONDS, _EVALUATION_COUNT = 1.5, 10
_UPLOAD_HELP = f"TSV, CSV, xlsx, TMX, zip or two aligned files, up to {MAX_UPLOAD_BYTES // 10**6} MB."
_MODEL_NAME = re.compile(r"\w[\w.-]{0,79}")


class PageState(NamedTuple):
    """What a page has been sent, so that polling sends only changes."""

    job_version: tuple[int, int] | None = None
    run_names: tuple[str, ...] | None = None
    finished_job_number: int = 0


class TrainTab:
    """One job at a time, which every open page shows."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._runs_panel, self._lock = catalog, RunsPanel(catalog), threading.Lock()
        self._job: Job | None = None
        self._job_number = 0
        self._uploads: dict[str | None, set[str]] = {}
        """The files that each open page has uploaded, by session."""

    def preview_data(self, *values: Any) -> tuple[str, Any, Any]:
        """Return the preview for the values of a `DataForm`, and the choices of both column lists."""
        preview = DataForm(*values).build_preview()
        choices = [("Auto", AUTOMATIC), *zip(preview.column_labels, itertools.count(1))]
        return preview.html, gr.update(choices=choices), gr.update(choices=choices)

    def swap_columns(self, *values: Any) -> tuple[int, int]:
        form = DataForm(*values)
        source_column, target_column = form.build_preview().columns
        return form.target_column or target_column, form.source_column or source_column

    def track_uploads(self, files: list[str] | None, request: gr.Request) -> tuple[int, int]:
        """Delete the uploads that no page lists any longer, and reset the columns. A job has its own links to them."""
        with self._lock:
            previous_files = self._uploads.pop(request.session_hash, set())
            self._uploads |= {request.session_hash: set(files)} if files else {}
            for file in previous_files.difference(*self._uploads.values()):
                Path(file).unlink(missing_ok=True)
                with contextlib.suppress(OSError):
                    Path(file).parent.rmdir()
        return AUTOMATIC, AUTOMATIC

    def delete_uploads(self, request: gr.Request) -> None:
        self.track_uploads(None, request)

    def start_training(self, name: str | None, base: str, both_directions: bool, minutes: float, *values: Any) -> str:
        form = DataForm(*values)

        def plan_runs(scratch_directory: Path) -> list[Run]:
            translators = self._runs_panel.list_translators()
            base_entry = translators.get(validate_choice(base, [FROM_SCRATCH, *translators], "what to start from"))
            settings = form.build_settings(scratch_directory) | {
                "both_directions": both_directions or None,  # a fine-tuned model keeps the directions of its base
                "minutes": validate_maximum(minutes, MAX_MINUTES, "Minutes"),
                "evaluations": _EVALUATION_COUNT,
            }
            if base_entry:
                is_shipped = base_entry.directory.parent == SHIPPED  # its name, unlike a path, can go on the card
                settings["start_from"] = base_entry.name if is_shipped else str(base_entry.directory.absolute())
            recipe = load_recipe(None, settings | {"out": scratch_directory})
            if (requested_name := (name or "").strip()) and not _MODEL_NAME.fullmatch(requested_name):
                raise UserError("A model's name has up to 80 letters, digits, dots and hyphens, such as my-model.")
            directory = self._allocate_directory(requested_name or "my-" + "-".join(recipe.languages))
            return [Run("", settings | {"minutes": recipe.minutes, "out": directory})]

        return self._start_job(plan_runs)

    def start_lesson(self) -> str:
        def plan_runs(scratch_directory: Path) -> list[Run]:
            lesson.write_lesson_corpus(corpus_path := scratch_directory / "lesson.tsv")
            return [
                Run(
                    label,
                    lesson.build_lesson_settings(corpus_path, attention)
                    | {"out": self._allocate_directory(label.lower().replace(" ", "-"))},
                )
                for label, attention in lesson.ATTENTION_BY_LABEL.items()
            ]

        return self._start_job(plan_runs)

    def stop_training(self) -> None:
        if self._job and self._job.is_running:
            self._job.stop()

    def poll_job(self, state: PageState) -> dict[Any, Any]:
        """Return the updates that bring a page from `state` to the present."""
        job, job_number = self._job, self._job_number
        updates: dict[Any, Any] = {}
        job_version, is_running = (job_number, job.event_count if job else 0), bool(job and job.is_running)
        run_names, finished_job_number = tuple(self._catalog.list_runs()), job_number - is_running
        if job_version != state.job_version:
            updates[self._progress] = format_progress(job) if job else ""
            updates |= {button: gr.update(interactive=not is_running) for button in self._start_buttons}
            updates[self._stop_button] = gr.update(visible=is_running)
        has_finished = not is_running and finished_job_number != state.finished_job_number
        if has_finished or run_names != state.run_names:
            new_names = [f"{RUNS_DIRECTORY}/{run.directory.name}" for run in job.runs] if job and has_finished else []
            new_names = [name for name in new_names if name in run_names]
            updates |= self._runs_panel.build_updates(new_names or ([] if state.run_names else list(run_names[:1])))
            updates[self._base] = gr.update(choices=[FROM_SCRATCH, *self._runs_panel.list_translators()])
        return updates | {self._page_state: PageState(job_version, run_names, finished_job_number)}

    def _start_job(self, plan_runs: Callable[[Path], list[Run]]) -> str:
        """Return a message if the job cannot start, and otherwise an empty string."""
        with self._lock:
            if self._job and self._job.is_running:
                return format_message("A run is already in progress, so this one was not started. Wait, or stop it.")
            scratch_directory = tempfile.TemporaryDirectory(prefix="seq2seq-hf-", ignore_cleanup_errors=True)
            try:
                self._job = Job(plan_runs(Path(scratch_directory.name)), scratch_directory)
            except UserError as error:
                scratch_directory.cleanup()
                return format_message(str(error))
            self._job_number += 1
        return ""

    def _allocate_directory(self, name: str) -> str:
        """Return an unused path in the runs directory, with a number after `name` if that is taken."""
        assert self._catalog.runs_directory
        names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
        return str(next(path for name in names if not (path := self._catalog.runs_directory / name).exists()))

    def render(self, tabs: gr.Tabs, tab: gr.Tab) -> None:
        data_controls = self._render_data_controls(tab)
        gr.Markdown("## Model")
        with gr.Row():
            info = "Pick a model to fine-tune it."
            self._base = gr.Dropdown([FROM_SCRATCH], label="Start from", info=info, filterable=False, min_width=260)
            name = gr.Textbox(label="Name", info="Saved under runs/.", placeholder="my-model", max_lines=1)
            info = "The example needs one."
            minutes = create_slider(0.25, MAX_MINUTES, value=1, step=0.25, label="Minutes", info=info)
        with gr.Row(equal_height=True):
            both_directions = gr.Checkbox(label="Train both directions")
            start = gr.Button("Start training", variant="primary", scale=2)
        with gr.Accordion("Lesson: what does attention add?", open=False):
            gr.HTML(format_note(lesson.INTRODUCTION))
            start_lesson = gr.Button("Train with and without attention")
        problem = gr.HTML(elem_id="training-problem")
        self._stop_button = gr.Button("Stop early and save", visible=False)
        self._start_buttons, self._progress = [start, start_lesson], gr.HTML(elem_id="progress")
        self._page_state, timer = gr.State(PageState()), gr.Timer(_POLL_SECONDS, active=False)
        outputs = [self._page_state, self._progress, self._base, self._stop_button, *self._start_buttons]
        outputs += self._runs_panel.render(tabs)

        settings = [name, disable_preprocessing(self._base), both_directions, minutes, *data_controls]
        triggers: list[Any] = [
            tab.select,
            timer.tick,
            start.click(self.start_training, settings, problem, **PAGE_ONLY).then,
            start_lesson.click(self.start_lesson, None, problem, **PAGE_ONLY).then,
            self._stop_button.click(self.stop_training, **PAGE_ONLY).then,
        ]
        for trigger in triggers:
            trigger(self.poll_job, self._page_state, outputs, concurrency_id="poll", **PAGE_ONLY)
        tab.select(lambda: gr.Timer(active=True), None, timer, **PAGE_ONLY)

    def _render_data_controls(self, tab: gr.Tab) -> list[Any]:
        """Return the controls in the order of `DataForm`'s fields."""
        gr.Markdown("## Sentence pairs")
        with gr.Row(equal_height=False):
            with gr.Column(min_width=300):
                gr.HTML(format_note(_UPLOAD_HELP))
                files = gr.File(label="Your pairs", file_count="multiple", height=140, elem_id="pairs-upload")
                with gr.Row():
                    source = gr.Textbox("en", label="Source language", max_lines=1, min_width=130)
                    target = gr.Textbox("fr", label="Target language", max_lines=1, min_width=130)
                with gr.Row():
                    options: dict[str, Any] = {"filterable": False, "min_width": 130}
                    columns = [
                        disable_preprocessing(gr.Dropdown([("Auto", AUTOMATIC)], label=label, **options))
                        for label in ("Source column", "Target column")
                    ]
                    encoding = gr.Dropdown(list(ENCODINGS.items()), label="Encoding", **options)
            with gr.Column(min_width=300):
                preview = gr.HTML(elem_id="data-report")
                swap = gr.Button("⇄ Swap columns", size="md")
        controls: list[Any] = [files, source, target, *columns, encoding]
        options = PAGE_ONLY | {"trigger_mode": "always_last"}
        files.change(self.track_uploads, files, columns, **options)
        swap.click(self.swap_columns, controls, columns, **PAGE_ONLY)
        triggers = [tab.select, *(control.change for control in controls)]
        gr.on(triggers, self.preview_data, controls, [preview, *columns], **options)
        return controls
