"""The Poems tab."""

from typing import Any

import gradio as gr

from seq2seq_hf.errors import UserError
from seq2seq_hf.poetry.checker import MAX_CHARACTERS as MAX_CHECKED_CHARACTERS
from seq2seq_hf.poetry.checker import check_poem
from seq2seq_hf.poetry.forms import FORMS
from seq2seq_hf.poetry.pingshui import get_rhyme_groups
from seq2seq_hf.poetry.request import Request
from seq2seq_hf.poetry.template import parse_numbered_lines
from seq2seq_hf.poetry.topics import MAX_TOPIC, parse_topic
from seq2seq_hf.text.chinese import each_simplified
from seq2seq_hf.ui.catalog import Catalog
from seq2seq_hf.ui.controls import (
    PAGE_ONLY,
    SAMPLING_HELP,
    create_sampling_controls,
    create_slider,
    disable_preprocessing,
    parse_seed,
    raise_as_api_error,
    validate_choice,
    validate_length,
    validate_maximum,
)
from seq2seq_hf.ui.markup import format_message, format_note
from seq2seq_hf.ui.verse import format_check, format_poems

MAX_CANDIDATES = 8
MAX_CHARACTERS = 1000
AUTO = "auto"
# Ticks belong to one poem. Gradio patches the page in place, so new poems would otherwise inherit the old ticks.
_MANAGE_TICKS = """
const listBoxes = () => element.querySelectorAll("input");
element.addEventListener("change", ({ target }) => {
    listBoxes().forEach(box => box.checked &&= box.closest("article") === target.closest("article"));
});
watch("value", () => listBoxes().forEach(box => box.checked = box.defaultChecked));
"""
# The ticked lines are read in the browser, so the server stores nobody's poem.
_ADD_TICKED_LINES = f"""(form, keep, start, acrostic, topic, rhyme, script, ...rest) => {{
    const ticked = [...document.querySelectorAll("#poems input:checked")].map(box => box.value).join(" ");
    const shown = document.querySelector("#poems .candidates")?.dataset;
    const resolve = (value, name) => value === "{AUTO}" && shown ? shown[name] : value;
    return [resolve(form, "form"), ticked || keep, start, acrostic, topic, rhyme, resolve(script, "script"), ...rest];
}}"""


class PoemsTab:
    def __init__(self, catalog: Catalog) -> None:
        self._poets = catalog.poets
        parse_topic("wolves")  # loads the dictionary, for which the first visitor would otherwise wait

    def compose_poems(
        self,
        form: str,
        keep: str,
        start: str,
        acrostic: str,
        topic: str,
        rhyme: str,
        script: str,
        count: int,
        temperature: float,
        top_k: int,
        top_p: float,
        seed: str,
        repetition_penalty: float,
        model: str,
        keywords: str,
    ) -> tuple[str, str]:
        """Write poems. Returns the best one as text, and all of them as HTML."""
        with raise_as_api_error():
            poet, _ = self._poets[validate_choice(model, self._poets, "a model")]
            kept_lines = parse_numbered_lines(validate_length(keep, MAX_CHARACTERS, "What is to be kept").split())
            poems = poet.compose_many(
                validate_maximum(count, MAX_CANDIDATES, "Candidates"),
                form=None if form == AUTO else form,
                keep=kept_lines,
                start=validate_length(start, MAX_CHARACTERS, "The opening"),
                acrostic=validate_length(acrostic, MAX_CHARACTERS, "The acrostic"),
                topic=validate_length(topic, MAX_TOPIC, "The topic"),
                keywords=validate_length(keywords, MAX_TOPIC, "The list of keywords"),
                rhyme=None if rhyme == AUTO else validate_length(rhyme, MAX_CHARACTERS, "The rhyme"),
                script=None if script == AUTO else script,
                temperature=temperature,
                top_k=top_k,
                top_p=top_p,
                seed=parse_seed(seed),
                repetition_penalty=repetition_penalty,
            )
        return str(poems[0]), format_poems(poems, kept_lines)

    def show_poems(self, *arguments: Any) -> tuple[str, Any]:
        """Return the page's error message and poems. An error leaves the previous poems and their ticks in place."""
        try:
            return "", self.compose_poems(*arguments)[1]
        except gr.Error as error:
            return format_message(error.message), gr.skip()

    def show_check(self, text: str | None) -> str:
        try:
            return format_check(check_poem(validate_length(text, MAX_CHECKED_CHARACTERS, "The poem")))
        except UserError as error:
            return format_message(str(error))

    def render(self) -> None:
        model = _create_dropdown("Model", {name: name for name in self._poets}, visible=len(self._poets) > 1)
        about = gr.HTML(format_note(next(iter(self._poets.values()))[1]), padding=False)
        with gr.Row():
            topic = _create_textbox("Topic", "autumn night, or 秋夜")
            keywords = _create_textbox("Keywords", "To include: 明月 故乡")
            start = _create_textbox("Opening", "春, or whole lines")
            acrostic = _create_textbox("Acrostic", "A name: 李雯")
        with gr.Row():
            forms = {f"{form.chinese}: {form.lines} lines of {form.width}": name for name, form in FORMS.items()}
            form = _create_dropdown("Form", {"Automatic": AUTO, **forms, "Free": "free"})
            groups = {each_simplified(group): group for group in get_rhyme_groups()}
            rhyme = _create_dropdown("Rhyme", {"Any": AUTO} | groups)
            scripts = {"As I type": AUTO, "Simplified": "simplified", "Traditional": "traditional"}
            script = _create_dropdown("Script", scripts)
        with gr.Row():
            write = gr.Button("Write", variant="primary", scale=3)
            rewrite = gr.Button("Rewrite the unticked lines", min_width=300)
        message = gr.HTML(padding=False)
        poems = gr.HTML(elem_id="poems", padding=False, js_on_load=_MANAGE_TICKS)
        keep, sampling = _render_sampling_controls()

        inputs = [form, keep, start, acrostic, topic, rhyme, script, *sampling, model, keywords]
        triggers = [write.click, *(box.submit for box in (topic, keywords, start, acrostic, keep))]
        page_options: dict[str, Any] = PAGE_ONLY | {"show_progress": "minimal", "show_progress_on": poems}
        gr.on(triggers, self.show_poems, inputs, [message, poems], **page_options)
        rewrite.click(self.show_poems, inputs, [message, poems], js=_ADD_TICKED_LINES, **page_options)
        api_outputs = [gr.Textbox(label="Poem", visible=False), gr.HTML(label="Poems", visible=False)]
        gr.Button(visible=False).click(self.compose_poems, inputs, api_outputs, api_name="poem")
        model.input(lambda name: format_note(self._poets.get(name, (None, ""))[1]), model, about, **PAGE_ONLY)
        self._render_checker()

    def _render_checker(self) -> None:
        with gr.Accordion("Check a poem of your own", open=False):
            example = "白日依山尽，黄河入海流。欲穷千里目，更上一层楼。"
            text = gr.Textbox(label="Your poem", lines=2, placeholder=example)
            button = gr.Button("Check")
            verdict = gr.HTML(elem_id="verdict", padding=False)
        gr.on([button.click, text.submit], self.show_check, text, verdict, **PAGE_ONLY)


def _create_textbox(label: str, placeholder: str, **options: Any) -> gr.Textbox:
    textbox = gr.Textbox("", label=label, placeholder=placeholder, max_lines=1, min_width=200, **options)
    return disable_preprocessing(textbox)


def _create_dropdown(label: str, values: dict[str, str], **options: Any) -> gr.Dropdown:
    first = next(iter(values.values()))
    dropdown = gr.Dropdown(list(values.items()), value=first, label=label, filterable=False, **options)
    return disable_preprocessing(dropdown)


def _render_sampling_controls() -> tuple[gr.Textbox, list[gr.components.Component]]:
    """Return the box of lines to keep, and the other controls in the order of the API's arguments."""
    defaults = Request()
    with gr.Accordion("Sampling", open=False):
        with gr.Row():
            sampling = create_sampling_controls(defaults.temperature, defaults.top_k, defaults.top_p)
        with gr.Row():
            count = create_slider(1, MAX_CANDIDATES, value=2, step=1, label="Candidates", info="How many to show.")
            options = {"label": "Repetition penalty", "info": SAMPLING_HELP["repetition_penalty"]}
            penalty = create_slider(1, 2, value=defaults.repetition_penalty, step=0.05, **options)
            keep = _create_textbox("Lines to keep", "2=黄河入海流", info="By number. Rewriting uses the ticks instead.")
    return keep, [count, *sampling, penalty]
