"""The one path from named corpora to data sets, shared by training, evaluation and the demo."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from seq2seq_hf.data.checks import check_alignment, check_languages, require_distinct_languages
from seq2seq_hf.data.cleaning import clean_pairs, drop_duplicates, keep_shortest
from seq2seq_hf.data.columns import pick_pairs, pick_sheets
from seq2seq_hf.data.files import MAX_LINES, check_lines
from seq2seq_hf.data.notes import apply_notes
from seq2seq_hf.data.pairs import PackedPairs, ProgressLog
from seq2seq_hf.data.poems import clean_poems
from seq2seq_hf.data.report import Pair, Report
from seq2seq_hf.data.settings import Cleaning, Corpus, CorpusNotes, CorpusTerms, DataSource, Languages
from seq2seq_hf.data.sources import Source, find_sources
from seq2seq_hf.data.splits import choose_dev, get_dev_count, hash_sentences
from seq2seq_hf.data.storage import build_dataset, open_dataset, save_pairs
from seq2seq_hf.errors import UserError
from seq2seq_hf.store.cache import cached, digest

if TYPE_CHECKING:
    from datasets import Dataset

_DEFAULT_CLEANING = Cleaning()
# A dev set that the user chose is normalized like the training set, but loses only what a model cannot take.
_DEV_SET_CLEANING = {
    "drop_duplicates": False,
    "drop_copies": False,
    "max_length_ratio": None,
    "max_words": None,
    "max_word_difference": None,
    "keep_shortest": None,
}
_SPLIT_NAMES = ("train", "dev", "test")
_SUMMARY = "summary.json"


@dataclass(frozen=True)
class LoadedData:
    corpora: list[Corpus]
    report: Report
    packed_pairs: list[PackedPairs] = field(repr=False)
    """What was kept of each corpus."""
    poems: bool

    @cached_property
    def pairs(self) -> list[list[Pair]]:
        """`packed_pairs` as lists, which take several times the memory."""
        return list(map(list, self.packed_pairs))

    @cached_property
    def dataset(self) -> "Dataset":
        """Columns `source` and `target` (poems: `title` and `text`), and `corpus`, an index into `corpora`."""
        return build_dataset(self.packed_pairs, self.poems)


@dataclass(frozen=True)
class Splits:
    train: "Dataset"
    dev: "Dataset | None"
    corpora: list[Corpus]
    """The training corpora."""
    report: Report
    fingerprint: str
    """A hash of the text and the cleaning rules. It does not depend on the files' paths or the corpora's weights."""
    test: "Dataset | None" = None


def load_corpora(
    sources: DataSource | Sequence[DataSource],
    languages: Languages | None,
    *,
    cleaning: Cleaning = _DEFAULT_CLEANING,
    encoding: str = "utf-8",
    reorder_columns: bool = False,
) -> LoadedData:
    """Read and clean corpora of pairs or, with no `languages`, of poems.

    Swapped columns are always exchanged where their scripts show it; with `reorder_columns`, also where words do.
    """
    languages = languages and require_distinct_languages(languages)
    return _Loader(languages, cleaning, encoding, reorder_columns).load(find_sources(sources, languages))


def load_splits(
    data: Sequence[DataSource],
    dev: Sequence[DataSource] | None,
    languages: Languages | None,
    *,
    test: Sequence[DataSource] | None = None,
    cleaning: Cleaning = _DEFAULT_CLEANING,
    encoding: str = "utf-8",
    dev_size: int | float | None = None,
    seed: int | None = None,
    notes: Sequence[CorpusNotes] = (),
) -> Splits:
    """Return training, dev and test sets that share no sentence, from the cache if nothing has changed.

    Without `dev`, the dev set is cut from `data`: `dev_size` is a count, a fraction, 0 for none, or None for a default.
    With a `seed`, the split is that of a format 1 run with that seed. `notes` give the corpora's weights and terms.
    """
    languages = languages and require_distinct_languages(languages)
    sources = [
        find_sources(data, languages),
        *(find_sources(named, languages) if named else [] for named in (dev, test)),
    ]
    corpora, warnings = apply_notes([source.corpus for source in sources[0]], notes)
    sources[0] = [replace(source, corpus=corpus) for source, corpus in zip(sources[0], corpora, strict=True)]
    priorities = None if seed is None else np.argsort([-corpus.weight for corpus in corpora], kind="stable").tolist()
    loader, settings = _Loader(languages, cleaning, encoding), [languages, cleaning.model_dump()]

    def build(directory: Path) -> None:
        loaded = loader.load(sources[0], priorities)
        splits = _split(loader, loaded, sources[1], sources[2], dev_size, seed)
        hashes = {
            name: save_pairs(pairs, loaded.poems, directory / f"{name}.arrow")
            for name, pairs in zip(_SPLIT_NAMES, splits, strict=True)
            if any(pairs)
        }
        summary = {"fingerprint": digest(settings, hashes), "report": loaded.report.model_dump()}
        (directory / _SUMMARY).write_text(json.dumps(summary))

    inputs = [[_get_cache_key(source) for source in group] for group in sources]
    directory = cached(
        "splits", (inputs, settings, encoding, dev_size, seed, priorities), build, code=("data/*.py", "text/*.py")
    )
    summary = json.loads((directory / _SUMMARY).read_text())
    fingerprint, report = summary["fingerprint"], Report.model_validate(summary["report"])
    report.warnings += warnings
    datasets = {file.stem: open_dataset(file, fingerprint) for file in directory.glob("*.arrow")}
    return Splits(datasets["train"], datasets.get("dev"), corpora, report, fingerprint, datasets.get("test"))


def _get_cache_key(source: Source) -> object:
    return (
        source.corpus.model_dump(exclude=set(CorpusTerms.model_fields)),
        source.corpus.is_human,
        source.hash_content(),
    )


@dataclass(frozen=True)
class _Loader:
    languages: Languages | None
    cleaning: Cleaning
    encoding: str
    reorder_columns: bool = False
    progress: ProgressLog = field(default_factory=ProgressLog)

    def load(self, sources: list[Source], priorities: list[int] | None = None) -> LoadedData:
        """A pair that is in several corpora stays in the first by `priorities`, which are indices into `sources`.

        By default that is the smallest corpus, a user's own rather than a general one. Weights would defeat the cache.
        """
        poems = self.languages is None
        report = Report(unit="poem" if poems else "pair")
        corpora = [self._read_and_clean(source, report) for source in sources]
        order = priorities or sorted(
            range(len(sources)), key=lambda i: (not sources[i].corpus.is_human, len(corpora[i]))
        )
        if self.cleaning.drop_duplicates:
            drop_duplicates([corpora[index] for index in order], poems, report)
        if self.cleaning.keep_shortest:
            for pairs in corpora:
                keep_shortest(pairs, self.cleaning.keep_shortest, report)
        report.kept = sum(map(len, corpora))
        return LoadedData([source.corpus for source in sources], report, corpora, poems)

    def _read_and_clean(self, source: Source, report: Report) -> PackedPairs:
        max_pairs = source.corpus.max_pairs
        pairs = PackedPairs(source.label, self.progress, islice(self._read(source, report), max_pairs or MAX_LINES + 1))
        check_lines(source.label, len(pairs))
        if len(pairs) == max_pairs:
            report.warnings.append(f"{source.label} was read only up to max_pairs, {max_pairs:,}.")
        if not pairs:
            problem = f"{source.label} is empty: it has no {report.unit}s. Check the file and any --columns."
            raise UserError("\n".join([problem, *report.details()]))
        if self.languages:
            check_languages(pairs, self.languages, self.cleaning, self.reorder_columns, report)
            check_alignment(pairs, self.cleaning, report)
            clean_pairs(pairs, self.languages, self.cleaning, report)
        else:
            pairs.transform("Cleaning", lambda poems: clean_poems(poems, self.cleaning, report))
        if not pairs:
            problem = f"Cleaning left no {report.unit}s of {source.label}. Fix the file, or pass --no-clean."
            raise UserError("\n".join([problem, *report.details()]))
        return pairs

    def _read(self, source: Source, report: Report) -> Iterator[Pair]:
        for sheets in source.sheets(self.encoding, self.languages):
            for table in pick_sheets(sheets, self.languages, source.corpus.columns, report):
                yield from pick_pairs(table, self.languages, source.corpus.columns, report)


def _split(
    loader: _Loader,
    data: LoadedData,
    dev_sources: list[Source],
    test_sources: list[Source],
    dev_size: int | float | None,
    seed: int | None,
) -> list[list[PackedPairs]]:
    """Return the corpora of the training, dev and test sets. Those of `data` become the training set's."""
    train, report, poems = data.packed_pairs, data.report, data.poems
    hashes = [hash_sentences(pairs, poems) for pairs in train] if dev_sources or test_sources or dev_size != 0 else []

    def exclude(name: str, held_out: list[PackedPairs]) -> np.ndarray:
        """Drop the training pairs that share a sentence with `held_out`, and return the hashes of its sentences."""
        held_out_hashes = np.concatenate([hash_sentences(pairs, poems) for pairs in held_out])
        for index, pairs in enumerate(train):
            mask = np.isin(hashes[index], held_out_hashes).any(axis=1)
            pairs.drop(mask, f"in the {name} set", report)
            hashes[index] = hashes[index][~mask]
            report.kept -= int(mask.sum())
        if not any(train):
            raise UserError(f"The {name} set holds every training sentence. Give --{name} other data, or leave it out.")
        return held_out_hashes

    def load_held_out(
        name: str, sources: list[Source], cleaning: Cleaning, test_hashes: np.ndarray
    ) -> list[PackedPairs]:
        loaded = replace(loader, cleaning=cleaning).load(sources)
        for pairs in loaded.packed_pairs:
            pairs.drop(np.isin(hash_sentences(pairs, poems), test_hashes).any(axis=1), "in the test set", loaded.report)
        report.warnings += [f"The {name} set lost rows, {why}: {rows}." for why, rows in loaded.report.drops.items()]
        report.warnings += loaded.report.warnings
        return loaded.packed_pairs

    test, test_hashes = [], np.empty(0, np.uint64)
    if test_sources:  # unchanged, as `evaluate` would read it
        enabled_rules = {"normalize", "remove_notes"} if poems else set()
        rules = loader.cleaning.model_dump(include={"refuse_wrong_language", "refuse_misaligned", *enabled_rules})
        test = load_held_out("test", test_sources, Cleaning.off().model_copy(update=rules), test_hashes)
        test_hashes = exclude("test", test)
    if dev_sources:
        dev = load_held_out("dev", dev_sources, loader.cleaning.model_copy(update=_DEV_SET_CLEANING), test_hashes)
    else:
        dev = _cut_dev(data, hashes, dev_size, seed)
    if any(dev):
        exclude("dev", dev)
    return [train, dev, test]


def _cut_dev(
    data: LoadedData, hashes: list[np.ndarray], dev_size: int | float | None, seed: int | None
) -> list[PackedPairs]:
    """Remove a dev set from `data` and from `hashes`, and return it. Human translations are used if there are any."""
    train = data.packed_pairs
    all_indices = range(len(train))
    indices = [index for index in all_indices if data.corpora[index].is_human and train[index]] or all_indices
    count = get_dev_count(dev_size, sum(len(train[index]) for index in indices), is_seeded=seed is not None)
    if not count:
        return []
    mask = choose_dev(np.concatenate([hashes[index] for index in indices]), count, seed)
    if 2 * mask.sum() < count:
        data.report.warnings.append(
            f"The dev set has {mask.sum():,} rows, not {count:,}: the rest share sentences. Pass one with --dev."
        )
    dev = []
    for index, pairs in enumerate(train):
        corpus_mask = np.zeros(len(pairs), bool)
        if index in indices:
            corpus_mask, mask = np.split(mask, [len(pairs)])
        dev.append(pairs.extract(corpus_mask))
        hashes[index] = hashes[index][~corpus_mask]
    return dev
