"""Attaching the entries of a recipe's `corpora` to the corpora that they describe."""

from collections.abc import Sequence
from pathlib import Path

from seq2seq_hf.data.settings import Corpus, CorpusNotes
from seq2seq_hf.errors import UserError


def apply_notes(corpora: list[Corpus], notes: Sequence[CorpusNotes]) -> tuple[list[Corpus], list[str]]:
    """Return `corpora` with the weights and terms of `notes`, and a warning for each entry that matches none.

    An entry with `file` applies to every corpus that matches it. The other entries take the remaining corpora in order.
    """
    assignments: dict[int, CorpusNotes] = {}
    warnings = []
    for note in notes:
        indices = [index for index, corpus in enumerate(corpora) if _matches(corpus, note)]
        assignments = dict.fromkeys(indices, note) | assignments
        if note.file and not indices:
            warnings.append(
                f"No corpus matches file: {note.file}, so the recipe's weight and terms "
                f"for {note.name or 'it'} are not used."
            )
    positional_notes = [note for note in notes if not note.file]
    remaining_indices = [index for index in range(len(corpora)) if index not in assignments]
    if len(positional_notes) > len(remaining_indices):
        raise UserError(
            f"The recipe's corpora has {len(positional_notes)} entries without a file, for {len(remaining_indices)} "
            "corpora, so it is unclear whose terms they are. Give each entry a file, as in `file: shop.csv`, "
            "or remove the surplus ones."
        )
    assignments |= zip(remaining_indices, positional_notes, strict=False)
    updates = {index: note.model_dump(exclude_defaults=True, exclude={"file"}) for index, note in assignments.items()}
    return [corpus.model_copy(update=updates.get(index)) for index, corpus in enumerate(corpora)], warnings


def _matches(corpus: Corpus, note: CorpusNotes) -> bool:
    patterns = [note.file] if isinstance(note.file, str) else note.file or []
    return any(
        Path(path).absolute().match(str(Path(pattern).expanduser()), case_sensitive=False) or path == pattern
        for path in corpus.paths
        for pattern in patterns
    )
