"""Validating what the Translate tab and the API send: a direction, decoding settings, a glossary and a document."""

import base64
import io
import tempfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from seq2seq_hf.documents import SUFFIXES, Glossary, detect_format
from seq2seq_hf.errors import UserError
from seq2seq_hf.text.lines import decode_lines
from seq2seq_hf.ui.catalog import Route
from seq2seq_hf.ui.controls import ENCODINGS, parse_seed, validate_choice, validate_length, validate_maximum

type Payload = Mapping[str, Any]

MAX_CHARACTERS = 5000
MAX_FILE_BYTES = 1_000_000
MAX_GLOSSARY_CHARACTERS = 200_000
MAX_BEAMS = 8
BEAM, GREEDY, SAMPLING = "Beam search", "Greedy", "Sampling"
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")


class Upload(NamedTuple):
    """A file that arrived inside a request, so that it has no URL on the server."""

    name: PurePosixPath
    content: bytes
    encoding: str

    def decode_text(self) -> str:
        is_utf_16 = self.content.startswith(_UTF_16_MARKS)
        if b"\0" in self.content and not is_utf_16:
            raise UserError(f"{self.name} is not a text file. The supported suffixes are {', '.join(SUFFIXES)}.")
        return "".join(decode_lines(io.BytesIO(self.content), self.name, self.encoding))


def parse_upload(file: Any, encoding: object) -> Upload:
    try:
        name, content = PurePosixPath(PurePosixPath(file["name"]).name), base64.b64decode(file["content"])
    except (KeyError, TypeError, ValueError):
        raise UserError("A file needs a name and its content in base64.") from None
    if len(content) > MAX_FILE_BYTES:
        raise UserError(
            f"{name} has over {MAX_FILE_BYTES:,} bytes. The command seq2seq-hf translate takes larger files."
        )
    return Upload(name, content, validate_choice(encoding or "utf-8", ENCODINGS.values(), "an encoding"))


def read_document(upload: Upload, route: Route) -> tuple[str, str]:
    """Return the text and the format of `upload`."""
    try:
        format = detect_format(upload.name, route.source)
    except UserError:
        if b"\0" in upload.content:
            upload.decode_text()  # its error says that this is no text at all
        raise
    if not (text := upload.decode_text()).strip():
        raise UserError(f"{upload.name} has no text.")
    return text, format


def get_beam_defaults(route: Route) -> dict[str, Any]:
    defaults = route.entries[-1].generation_defaults
    length_penalty = defaults.get("length_penalty")
    return {
        "beams": min(defaults.get("num_beams") or 1, MAX_BEAMS),
        "length_penalty": 1 if length_penalty is None else length_penalty,
    }


def parse_options(payload: Payload, route: Route) -> dict[str, Any]:
    """Return the keyword arguments for `Translator.translate`. Settings of other strategies are ignored."""
    options = {"repetition_penalty": payload.get("repetition_penalty"), "check_language": False}
    strategy = validate_choice(payload.get("strategy", BEAM), (BEAM, GREEDY, SAMPLING), "a strategy")
    if strategy == SAMPLING:
        options |= {name: payload.get(name) for name in ("temperature", "top_k", "top_p")}
        options |= {"do_sample": True, "seed": parse_seed(payload.get("seed"))}
    elif strategy == GREEDY:
        options["num_beams"] = 1
    else:
        beams = get_beam_defaults(route)["beams"] if payload.get("beams") is None else payload["beams"]
        options["num_beams"] = validate_maximum(beams, MAX_BEAMS, "Beams")
        options["length_penalty"] = payload.get("length_penalty")
    return options | {"glossary": _parse_glossary(payload, route)}


def _parse_glossary(payload: Payload, route: Route) -> Glossary | None:
    text = validate_length(payload.get("glossary"), MAX_GLOSSARY_CHARACTERS, "The glossary")
    if payload.get("glossary_file"):
        upload = parse_upload(payload["glossary_file"], payload.get("glossary_encoding"))
        if upload.name.suffix.lower() == ".xlsx":
            with tempfile.TemporaryDirectory() as directory:
                (path := Path(directory, "glossary.xlsx")).write_bytes(upload.content)
                return Glossary.from_file(path, route.source, route.target)
        if upload.name.suffix.lower() not in (".csv", ".tsv", ".txt"):
            raise UserError(f"{upload.name} is not a glossary. Choose a CSV, TSV or xlsx file with two columns.")
        text = upload.decode_text()
    return Glossary.from_text(text, route.source, route.target) if text.strip() else None
