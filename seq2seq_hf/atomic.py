"""Atomic writes: after an error, a kill or a power cut, a path holds either its old content or all of the new."""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

STAGING_NAME = ".draft"
"""The directory that `update_directory` stages in. A killed process leaves it behind."""


@contextlib.contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a staging path at which to create a file or a directory, and rename that to `path` on success.

    A replaced file keeps its mode. Writers of one `path` take turns, and each removes what a killed one left.
    If nothing is created at the staging path, `path` is unchanged.
    """
    from filelock import FileLock

    path.parent.stat()  # FileLock would create a mistyped directory
    stem = hashlib.sha256(os.fsencode(path.name)).hexdigest()[:12]  # the name itself may be of the maximum length
    lock_path = path.with_name(f".{stem}.lock")
    with FileLock(lock_path):
        try:
            with _create_staging_directory(path.with_name(f".{stem}.part")) as staging_directory:
                staging_path = staging_directory / path.name
                yield staging_path
                if staging_path.exists():
                    sync_paths(staging_path, *staging_path.rglob("*"))
                    if path.is_file():
                        shutil.copymode(path, staging_path)
                    staging_path.replace(path)
                    sync_paths(path.parent)
        finally:
            with contextlib.suppress(OSError):  # Windows cannot unlink an open file
                lock_path.unlink()


@contextlib.contextmanager
def update_directory(directory: Path, last: str | None = None) -> Iterator[Path]:
    """Yield an empty staging directory, and on success move each of its entries into `directory`.

    Each move is atomic, and the entry named `last` moves last, so its presence marks the others as complete.
    """
    directory.mkdir(parents=True, exist_ok=True)
    with _create_staging_directory(directory / STAGING_NAME) as staging_directory:
        yield staging_directory
        sync_paths(*staging_directory.rglob("*"))
        for entry in sorted(staging_directory.iterdir(), key=lambda entry: entry.name == last):
            entry.replace(directory / entry.name)
        sync_paths(directory)


def sync_paths(*paths: Path) -> None:
    """Flush the content of files, and the entries of directories, to disk."""
    for path in paths:
        # Windows cannot open a directory, and some network file systems cannot sync one.
        with contextlib.suppress(OSError) if path.is_dir() else contextlib.nullcontext():
            descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


@contextlib.contextmanager
def _create_staging_directory(directory: Path) -> Iterator[Path]:
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(mode=0o700 if os.name == "posix" else 0o777)  # on Windows, moved files would keep the restriction
    try:
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)
