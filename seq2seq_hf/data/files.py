"""Bytes and lines from a file, plain, compressed or inside a zip, within limits of size."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, Any

from compression import zstd

from seq2seq_hf.errors import UserError
from seq2seq_hf.text.lines import MAX_LINE_CHARACTERS, decode_lines

type File = Path | zipfile.Path

MAX_BYTES = 2**30
MAX_LINES = 20_000_000
_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".xz": lzma.open,
    ".bz2": bz2.open,
    ".zst": zstd.open,
}
_READ_ERRORS = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)
_NOT_DATA = re.compile(r"(^|/)([._]|readme|licen[cs]e)|/$", re.IGNORECASE)


def get_uncompressed_name(file: File) -> str:
    """A file's name without its compression suffix, such as `.gz`."""
    name = PurePath(file.name)
    return name.stem if name.suffix.lower() in _DECOMPRESSORS else file.name


def get_suffix(file: File) -> str:
    return PurePath(get_uncompressed_name(file)).suffix.lower()


def check_size(name: object, size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(f"{name} holds more than {MAX_BYTES:,} bytes once unpacked. Split it, or use a part of it.")


def check_lines(name: object, count: int) -> None:
    if count > MAX_LINES:
        raise UserError(f"{name} has more than {MAX_LINES:,} lines. Split it, or use a part of it.")


@contextmanager
def explain_read_errors(file: File) -> Iterator[None]:
    """Turn a failure to open or unpack `file` into a message."""
    try:
        yield
    except _READ_ERRORS as error:
        raise UserError(f"Cannot read {file}: {error}. Check that it is whole and is what its name says.") from error


def list_zip_members(path: Path) -> list[File]:
    """The files in a zip, less read-me files and what operating systems leave there."""
    with explain_read_errors(path):
        archive = zipfile.ZipFile(path)
    check_size(path, sum(member.file_size for member in archive.infolist()))
    return [zipfile.Path(archive, name) for name in archive.namelist() if not _NOT_DATA.search(name)]


@contextmanager
def open_bytes(file: File) -> Iterator[IO[bytes]]:
    with explain_read_errors(file), file.open("rb") as raw:
        decompress = _DECOMPRESSORS.get(PurePath(file.name).suffix.lower())
        yield decompress(raw) if decompress else raw


def check_file_size(file: File) -> None:
    """Refuse an oversized file before any of it is parsed. A compressed file's record of its size can be false."""
    byte_count = line_count = 0
    with open_bytes(file) as stream:
        while block := stream.read(2**20):
            check_size(file, byte_count := byte_count + len(block))
            check_lines(file, line_count := line_count + (block.count(b"\n") or block.count(b"\r")))


def read_lines(file: File, encoding: str, longest: int = MAX_LINE_CHARACTERS) -> Iterator[str]:
    with open_bytes(file) as stream:
        yield from decode_lines(stream, file, encoding, longest)
