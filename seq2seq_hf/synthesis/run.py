"""Sequence-level distillation (Kim and Rush, 2016) and back-translation (Sennrich et al., 2016)."""

import hashlib
import itertools
import math
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from seq2seq_hf.data.files import read_lines
from seq2seq_hf.errors import UserError, validated
from seq2seq_hf.synthesis.filters import DropReason, find_defect
from seq2seq_hf.synthesis.journal import JournalEntry, PairFile, SynthesisSettings
from seq2seq_hf.synthesis.teachers import Teacher, load_teacher
from seq2seq_hf.text.sentences import split_sentences

MAX_SENTENCE_CHARACTERS = 1000
_PARAGRAPH_CHARACTERS = 400  # longer lines are split: sentence-level teachers omit parts of a paragraph
# Chunks start small and double until one takes this long. Large chunks batch well; a kill loses one chunk.
_CHUNK_SECONDS = 10
_MIN_CHUNK_SIZE, _MAX_CHUNK_SIZE = 8, 16_384
_LOG_INTERVAL_SECONDS = 30


@dataclass(frozen=True)
class SynthesisResult:
    """The counts cover all runs that wrote to `output`."""

    output: Path
    pairs: int
    dropped: dict[str, int]
    """The number of dropped sentences, by reason."""
    finished: bool
    """False if `minutes` ran out first. The same call then resumes."""

    def __str__(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())
        summary = f"{self.output} has {self.pairs:,} pairs. Dropped: {reasons or 'none'}."
        return summary if self.finished else f"{summary} Run the same command again to continue."


def synthesize(
    teacher: str | Path,
    input: str | Path | Sequence[str | Path],
    source: str,
    target: str,
    output: str | Path,
    *,
    minutes: float | None = None,
    num_beams: int = 1,
    prefix: str | None = None,
    device: str | None = None,
    encoding: str = "utf-8",
) -> SynthesisResult:
    """Translate monolingual text with `teacher` and append the pairs to a TSV file. The same call resumes.

    Args:
        teacher: A seq2seq-hf translator or a Hugging Face translation model: a shipped name, directory or Hub id.
        input: Text files in the `source` language, with a sentence or a paragraph on each line.
        minutes: Stop after about this long.
        prefix: Text to put before each sentence for a Hugging Face teacher, if not the one that its config implies.
        device: For example `cpu` or `cuda:1`. By default a Hugging Face teacher uses a CUDA device if there is one.
    """
    if minutes is not None and not minutes > 0:
        raise UserError(f"minutes is {minutes}; it must be greater than 0.")
    deadline = time.monotonic() + 60 * (minutes or math.inf)
    teacher_name = str(Path(teacher).resolve()) if Path(teacher).is_dir() else str(teacher)
    settings = validated(
        SynthesisSettings,
        {"teacher": teacher_name, "source": source, "target": target, "num_beams": num_beams, "prefix": prefix},
    )
    input_files = [Path(file).expanduser() for file in ([input] if isinstance(input, str | os.PathLike) else input)]
    # The first pass also reports an unreadable file before the teacher is downloaded.
    sentence_count = sum(1 for _ in _read_sentences(input_files, source, encoding))
    if not sentence_count:
        raise UserError("The input has no text. Give files with one sentence on each line.")

    pair_file = PairFile(Path(output).expanduser())
    with pair_file.lock():
        entry = pair_file.recover(settings)
        sentences, input_hash = _read_sentences(input_files, source, encoding), hashlib.sha256()
        for sentence in itertools.islice(sentences, entry.sentence_count):
            input_hash.update(f"{sentence}\n".encode())
        if entry.sentence_count and input_hash.hexdigest() != entry.input_hash:
            raise UserError(
                f"The first {entry.sentence_count:,} sentences of the input differ from those translated into "
                f"{pair_file.path}. Repeat the earlier input, with any new files after it, or give another output."
            )
        if entry.sentence_count < sentence_count:
            model = load_teacher(settings, device)
            for chunk in _iterate_chunks(sentences, entry.sentence_count, sentence_count, deadline):
                input_hash.update("".join(f"{sentence}\n" for sentence in chunk).encode())
                entry = _append_chunk(pair_file, entry, chunk, model, input_hash.hexdigest())
    return SynthesisResult(pair_file.path, entry.pair_count, entry.dropped, entry.sentence_count == sentence_count)


def _read_sentences(files: Sequence[Path], language: str, encoding: str) -> Iterator[str]:
    """Yield the non-empty lines, with whitespace normalized and paragraphs split into sentences."""
    for file in files:
        for line in read_lines(file, encoding):
            text = " ".join(line.split())
            sentences = split_sentences(text, language) if len(text) > _PARAGRAPH_CHARACTERS else [text]
            yield from filter(None, map(str.strip, sentences))


def _iterate_chunks(sentences: Iterator[str], start: int, total: int, deadline: float) -> Iterator[list[str]]:
    """Yield at least one chunk, then more until `deadline`, and show progress on standard error."""
    chunk_size, is_terminal = _MIN_CHUNK_SIZE, sys.stderr.isatty()
    started_at = logged_at = time.monotonic()
    done_count = start
    with tqdm(total=total, initial=start, unit=" sentences", disable=not is_terminal) as bar:
        while chunk := list(itertools.islice(sentences, chunk_size)):
            chunk_started_at = time.monotonic()
            yield chunk
            now, done_count = time.monotonic(), done_count + len(chunk)
            bar.update(len(chunk))
            if not is_terminal and (now - logged_at > _LOG_INTERVAL_SECONDS or done_count == start + len(chunk)):
                logged_at = now
                line = tqdm.format_meter(done_count, total, now - started_at, ncols=0, unit=" sentences", initial=start)
                print(line, file=sys.stderr)
            if now >= deadline:
                return
            if now - chunk_started_at < min(_CHUNK_SECONDS, (deadline - now) / 2):
                chunk_size = min(2 * chunk_size, _MAX_CHUNK_SIZE)


def _append_chunk(
    pair_file: PairFile, entry: JournalEntry, chunk: list[str], teacher: Teacher, input_hash: str
) -> JournalEntry:
    """Translate and filter `chunk`, append its pairs, and return the new journal entry."""
    sources = [sentence for sentence in chunk if len(sentence) <= MAX_SENTENCE_CHARACTERS]
    dropped = Counter(entry.dropped) + Counter({DropReason.TOO_LONG.value: len(chunk) - len(sources)})
    rows = []
    for source, result in zip(sources, teacher(sources) if sources else [], strict=True):
        translation = " ".join(result.split())
        if reason := (result if isinstance(result, DropReason) else find_defect(source, translation)):
            dropped[reason.value] += 1
        else:
            rows.append(f"{source}\t{translation}\n")
    next_entry = JournalEntry(
        settings=entry.settings,
        sentence_count=entry.sentence_count + len(chunk),
        input_hash=input_hash,
        pair_count=entry.pair_count + len(rows),
        dropped=dropped,
        offset=entry.end_offset,
        rows="".join(rows),
    )
    pair_file.append(next_entry)
    return next_entry
