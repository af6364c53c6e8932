"""Loading a teacher: a seq2seq-hf translator or a Hugging Face translation model."""

import json
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from seq2seq_hf.errors import UserError
from seq2seq_hf.synthesis.filters import DropReason
from seq2seq_hf.synthesis.journal import SynthesisSettings
from seq2seq_hf.text.languages import base_language

Teacher = Callable[[list[str]], Sequence[str | DropReason]]
"""Maps each sentence to its translation, or to the reason why it has none."""

_SHIPPED_NAME = re.compile(r"[a-z]+-[a-z]{2}")


def load_teacher(settings: SynthesisSettings, device: str | None) -> Teacher:
    name = settings.teacher
    if not _is_rnn_model(name):
        from seq2seq_hf.synthesis.hugging_face import HuggingFaceTeacher

        return HuggingFaceTeacher(settings, device)
    from seq2seq_hf.translation import Translator

    if settings.prefix is not None:
        raise UserError(f"prefix applies only to Hugging Face teachers, and {name} is a seq2seq-hf model.")
    translator = Translator.from_pretrained(name, device=device or "cpu")
    source, target = translator.direction(settings.target)
    if base_language(source) != base_language(settings.source):
        raise UserError(f"{name} translates to {target} from {source}, not {settings.source}. Give another teacher.")
    return partial(translator.translate, to=target, num_beams=settings.num_beams, format="lines", check_language=False)


def _is_rnn_model(name: str) -> bool:
    from huggingface_hub import hf_hub_download

    is_directory = Path(name).is_dir()
    if not is_directory and _SHIPPED_NAME.fullmatch(name):
        return True
    try:
        config_path = Path(name, "config.json") if is_directory else Path(hf_hub_download(name, "config.json"))
        return str(json.loads(config_path.read_bytes())["model_type"]).startswith("rnn_")
    except (OSError, ValueError, KeyError) as error:
        raise UserError(
            f"Cannot read the config.json of the teacher {name!r} ({type(error).__name__}). Give a shipped model, a "
            "model directory or a Hub id, and check the network; a private model needs `hf auth login`."
        ) from error
