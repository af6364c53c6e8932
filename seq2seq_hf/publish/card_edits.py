"""Carrying a user's edits of a card over to a newly generated one.

A card is compared in parts: each metadata key, the introduction, and each `##` section. A part whose hash differs from
that of the part once generated is an edit.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any

import yaml

from seq2seq_hf.errors import UserError
from seq2seq_hf.store.cache import digest

type CardParts = dict[str, Any]

_METADATA = re.compile(r"\s*---\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_METADATA_PREFIX = "metadata: "
_INTRODUCTION = "the introduction"


def parse_card(content: bytes) -> CardParts:
    try:
        text = content.decode("utf-8-sig").replace("\r\n", "\n")
        match = _METADATA.match(text)
        parts = {
            f"{_METADATA_PREFIX}{key}": value for key, value in dict((match and yaml.safe_load(match[1])) or {}).items()
        }
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise UserError(
            f"Cannot read the edited README.md ({error}). Fix its metadata, and save it as UTF-8."
        ) from error
    introduction, *sections = re.split(r"(?m)^(?=## )", text[match.end() if match else 0 :])
    parts[_INTRODUCTION] = introduction.strip()
    for section in map(str.strip, sections):
        heading = section.partition("\n")[0].strip()
        parts[heading] = f"{parts[heading]}\n\n{section}" if heading in parts else section
    return parts


def format_card(parts: CardParts) -> bytes:
    metadata = {key.removeprefix(_METADATA_PREFIX): parts[key] for key in parts if key.startswith(_METADATA_PREFIX)}
    sections = [text for key, text in parts.items() if text and not key.startswith(_METADATA_PREFIX)]
    return (
        "\n\n".join([f"---\n{yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)}---", *sections]) + "\n"
    ).encode()


def hash_parts(parts: CardParts) -> dict[str, str]:
    return {key: digest(yaml.safe_dump(value)) for key, value in parts.items()}


def find_edits(parts: CardParts, generated_hashes: Mapping[str, str]) -> set[str]:
    """Return the keys of the parts that were changed, added or deleted."""
    return {key for key, _ in hash_parts(parts).items() ^ generated_hashes.items()}


def apply_edits(parts: CardParts, edited_parts: CardParts, edits: Collection[str]) -> CardParts:
    """Return `parts` with the keys in `edits` taken from `edited_parts`, and in their order."""
    origins = {key: edited_parts if key in edits else parts for key in edited_parts | parts}
    return {key: origin[key] for key, origin in origins.items() if key in origin}
