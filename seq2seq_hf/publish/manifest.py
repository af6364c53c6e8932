"""The record, in each export and repository, of what this package wrote there. Nothing else is replaced or deleted."""

import hashlib
import sys
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel, ValidationError

from seq2seq_hf.errors import UserError
from seq2seq_hf.publish.card_edits import apply_edits, find_edits, format_card, hash_parts, parse_card
from seq2seq_hf.store.folder import CARD

MANIFEST = "seq2seq-hf.json"


class FileHashes(NamedTuple):
    """The two hashes that the Hub lists: one for small files, the other for large ones."""

    git_blob: str
    sha256: str

    @classmethod
    def compute(cls, content: bytes) -> Self:
        blob = hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False)
        return cls(blob.hexdigest(), hashlib.sha256(content).hexdigest())


class Manifest(BaseModel):
    files: dict[str, FileHashes] = {}
    card_parts: dict[str, str] = {}
    """Hashes of the card as it was generated, before any edits."""
    other_files: list[str] = []
    """Files of the user's that an upload with `overwrite` found and left. They do not stop later uploads."""

    @classmethod
    def parse(cls, content: bytes | None) -> Self:
        """An absent or damaged manifest claims no file."""
        try:
            return cls.model_validate_json(content or b"{}")
        except ValidationError:
            return cls()


class EditedCard(NamedTuple):
    """A card that this package generated, as it is now."""

    content: bytes
    manifest: Manifest

    @classmethod
    def read(cls, directory: Path) -> Self | None:
        if not ((directory / MANIFEST).is_file() and (directory / CARD).is_file()):
            return None
        manifest = Manifest.parse((directory / MANIFEST).read_bytes())
        return cls((directory / CARD).read_bytes(), manifest) if manifest.card_parts else None

    @property
    def is_as_written(self) -> bool:
        return FileHashes.compute(self.content) == self.manifest.files.get(CARD)


def write_manifest(
    directory: Path,
    local_card: EditedCard | None = None,
    remote_card: EditedCard | None = None,
    other_files: list[str] | None = None,
) -> Manifest:
    """Apply the edits of the given cards to the generated one in `directory`, and record all of its files."""
    parts = parse_card((directory / CARD).read_bytes())
    manifest = Manifest(card_parts=hash_parts(parts), other_files=other_files or [])
    kept_edits: set[str] = set()
    for card in filter(None, (remote_card, local_card)):
        edited_parts = parse_card(card.content)
        edits = find_edits(edited_parts, card.manifest.card_parts)
        conflicts = [key for key in edits & kept_edits if edited_parts.get(key) != parts.get(key)]
        if conflicts and remote_card and not remote_card.is_as_written:
            raise UserError(
                f"{CARD} was edited both here and on the Hub, in {', '.join(sorted(conflicts))}. "
                "Make the two agree, or pass --overwrite to discard the Hub's edits."
            )
        parts, kept_edits = apply_edits(parts, edited_parts, edits), kept_edits | edits
    if kept_edits:
        (directory / CARD).write_bytes(format_card(parts))
        print(f"These edited parts of {CARD} are kept, not updated: {', '.join(sorted(kept_edits))}.", file=sys.stderr)
    for file in sorted(filter(Path.is_file, directory.rglob("*"))):
        manifest.files[file.relative_to(directory).as_posix()] = FileHashes.compute(file.read_bytes())
    (directory / MANIFEST).write_text(manifest.model_dump_json(), encoding="utf-8")
    return manifest
