"""Two translators side by side: their settings, their scores on the same sentences, and one translation."""

from functools import lru_cache
from html import escape
from itertools import batched, islice

from seq2seq_hf.errors import UserError
from seq2seq_hf.metrics import score_translations
from seq2seq_hf.store.card import describe_architecture
from seq2seq_hf.store.folder import DEV_SET
from seq2seq_hf.translation.attention_plot import format_attention
from seq2seq_hf.ui.catalog import Entry
from seq2seq_hf.ui.markup import format_note, format_table

_MAX_DEV_PAIRS, _LENGTH_GROUP_COUNT, _MIN_GROUP_SIZE = 300, 3, 20


def format_comparison(first: Entry, second: Entry, text: str) -> str:
    """Compare in the main direction of `first`. Without a `text`, a long sentence of its dev set is translated."""
    if not first.is_translator or first.directions[0] not in second.directions:
        raise UserError(f"{second.name} does not translate the languages of {first.name}. Choose another model.")
    entries, target, pairs = (first, second), first.directions[0][1], _read_dev_pairs(first)
    rows = [
        ["Model", *(describe_architecture(entry.config, entry.facts.parameters) for entry in entries)],
        ["Training", *(f"{entry.facts.pairs:,} pairs, {entry.facts.steps:,} updates" for entry in entries)],
        *_compute_score_rows(entries, target),
    ]
    note = format_note(
        f"Both are scored on {len(pairs):,} pairs that {first.name} did not train on."
        if pairs
        else f"{first.name} has no dev set to score. Type a sentence to compare on."
    )
    text = text.strip() or (pairs[len(pairs) * 2 // 3][0] if pairs else "")
    translations = "".join(_format_translation(entry, text, target) for entry in entries) if text else ""
    table = format_table(["Measure", first.name, second.name], rows)
    return f'{table}{note}<p class="status" dir="auto">{escape(text)}</p><div class="columns">{translations}</div>'


def _read_dev_pairs(entry: Entry) -> list[list[str]]:
    """Return the run's dev pairs, the shortest source first."""
    if not (path := entry.directory / DEV_SET).is_file():
        return []
    with path.open(encoding="utf-8", errors="replace") as stream:
        rows = [line.rstrip("\n").split("\t") for line in islice(stream, _MAX_DEV_PAIRS)]
    return sorted((row for row in rows if len(row) == 2), key=lambda row: len(row[0]))


@lru_cache(maxsize=16)
def _compute_score_rows(entries: tuple[Entry, Entry], target: str) -> list[list[str]]:
    if not (pairs := _read_dev_pairs(entries[0])):
        return []
    sources, references = map(list, zip(*pairs, strict=True))
    outputs = [entry.translator.translate(sources, target, format="lines", check_language=False) for entry in entries]
    groups = {"all": slice(None)}
    if (group_size := -(-len(pairs) // _LENGTH_GROUP_COUNT)) >= _MIN_GROUP_SIZE:
        for name, indices in zip(("short", "medium", "long"), batched(range(len(pairs)), group_size), strict=True):
            groups[name] = slice(indices[0], indices[-1] + 1)
    return [
        [
            f"BLEU, {name} sentences",
            *(f"{score_translations(output[group], references[group], target)['bleu']:.1f}" for output in outputs),
        ]
        for name, group in groups.items()
    ]


def _format_translation(entry: Entry, text: str, target: str) -> str:
    translation = entry.translator.translate_detailed(text, target, check_language=False)
    plot = "".join(map(format_attention, translation.sentences[:1])) or format_note("No attention to show.")
    return f'<div>{format_note(entry.name)}<p dir="auto">{escape(translation.text)}</p>{plot}</div>'
