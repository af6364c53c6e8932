"""Reading the texts of a file or a pipe, and writing their translations. No failure harms an existing file."""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from seq2seq_hf.atomic import replace_atomically
from seq2seq_hf.documents.plain import group_paragraphs
from seq2seq_hf.errors import UserError
from seq2seq_hf.text.lines import MAX_LINE_CHARACTERS, decode_lines

MAX_CHARACTERS = 20_000_000  # in one string or document; files of the formats `text` and `lines` have no limit
_STREAMED_FORMATS = ("text", "lines")
_MAX_QUEUED_LINES = 2000
_DEVICE_DIRECTORIES = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


def read_texts(stream: IO[bytes], name: object, encoding: str, format: str) -> Iterator[str]:
    """Yield texts whose translations, concatenated, translate `stream`: lines, paragraphs or the whole document."""
    if format in _STREAMED_FORMATS:
        lines = decode_lines(stream, name, encoding, MAX_LINE_CHARACTERS)
        yield from lines if format == "lines" else group_paragraphs(lines)
        return
    document_lines, character_count = [], 0
    for line in decode_lines(stream, name, encoding, MAX_CHARACTERS):
        document_lines.append(line)
        if (character_count := character_count + len(line)) > MAX_CHARACTERS:
            raise UserError(f"{name} exceeds the limit of {MAX_CHARACTERS:,} characters for a document. Split it.")
    yield "".join(document_lines)


@contextmanager
def open_texts(path: Path, encoding: str, format: str) -> Iterator[tuple[Iterator[str], Callable[[int, int], None]]]:
    """Yield the texts of a file, and a `progress` callback that draws a bar if standard error is a terminal."""
    from tqdm import tqdm

    try:
        stream = path.open("rb")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the name.") from error
    size = os.fstat(stream.fileno()).st_size
    with stream, tqdm(total=size or None, unit="B", unit_scale=True, disable=None, delay=1, leave=False) as bar:

        def update_bar(translated_count: int, read_count: int) -> None:
            """The counts are characters, so their ratio is applied to the bytes read so far."""
            position = size if stream.closed else stream.tell() if size else read_count
            bar.update(position * translated_count // max(read_count, 1) - bar.n)

        yield read_texts(stream, path, encoding, format), update_bar


def read_line_batches(stream: IO[bytes], name: str, encoding: str) -> Iterator[list[str]]:
    """Yield the lines that have arrived on a pipe: many from a fast writer, one from a person typing."""
    pending: queue.Queue[str | Exception | None] = queue.Queue(_MAX_QUEUED_LINES)

    def enqueue_lines() -> None:
        try:
            for line in decode_lines(stream, name, encoding):
                pending.put(line)
            pending.put(None)
        except Exception as error:
            pending.put(error)

    threading.Thread(target=enqueue_lines, daemon=True).start()
    while True:
        items = [pending.get(), *(pending.get() for _ in range(pending.qsize()))]
        yield [item for item in items if isinstance(item, str)]
        if isinstance(items[-1], Exception):
            raise items[-1]
        if items[-1] is None:
            return


@contextmanager
def open_atomic_output(path: Path, inputs: Iterable[Any]) -> Iterator[IO[str]]:
    """Yield a UTF-8 stream whose content replaces `path` on success. No path among `inputs` may be that file."""
    try:
        for input_path in (Path(item) for item in inputs if isinstance(item, str | Path)):
            if input_path.is_file() and path.exists() and path.samefile(input_path):
                raise UserError(f"{path} is the input too. Give the output another name.")
        # A device or a pipe must not be replaced, nor the log that /dev/stdout leads to.
        if path.exists() and (not path.is_file() or path.parent in _DEVICE_DIRECTORIES):
            with path.open("a", encoding="utf-8", newline="") as stream:
                yield stream
        else:
            with (
                replace_atomically(Path(os.path.realpath(path, strict=os.path.ALLOW_MISSING))) as staging_path,
                staging_path.open("w", encoding="utf-8", newline="") as stream,
            ):
                yield stream
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        raise
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another path, or free some space.") from error
