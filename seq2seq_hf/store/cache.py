"""The cache of downloads and derived files. An entry is a directory that is either complete or absent."""

import contextlib
import hashlib
import json
import os
import re
import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from seq2seq_hf.atomic import replace_atomically
from seq2seq_hf.errors import UserError
from seq2seq_hf.resources import PACKAGE

DEFAULT_LIMIT_GB = 10
MAX_AGE_SECONDS = 30 * 24 * 3600
IN_USE_SECONDS = 3600
"""An entry that was used this recently is never evicted, since another process may be about to open it."""
# An entry, or the staging directory of a killed process. Nothing else is deleted: the cache may share a directory.
_ENTRY_NAME = re.compile(r"[\da-f]{32}(\.draft)?|\.[\da-f]{12}\.part")


def cache_folder() -> Path:
    """Return the cache's directory: `SEQ2SEQ_HF_CACHE`, or `seq2seq-hf` under `HF_HOME`."""
    from huggingface_hub.constants import HF_HOME

    default = Path(os.environ.get("HF_HOME") or HF_HOME) / "seq2seq-hf"
    return Path(os.environ.get("SEQ2SEQ_HF_CACHE") or default).expanduser()


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def cached(kind: str, key: object, build: Callable[[Path], None], code: Sequence[str] = ()) -> Path:
    """Return the directory that `build` fills for `key`.

    `code` has patterns for the package's files that the result depends on, so that new code never serves old results.
    """
    modules = [module for pattern in code for module in sorted(PACKAGE.glob(pattern))]
    version = hashlib.sha256(b"".join(module.read_bytes() for module in modules)).hexdigest()
    return build_once(cache_folder() / kind / digest(key, version), build)


def build_once(directory: Path, build: Callable[[Path], None]) -> Path:
    """Return `directory`, after calling `build` to fill it if it is absent. A second process waits for the first."""
    if not directory.is_dir():
        try:
            directory.parent.mkdir(parents=True, exist_ok=True)
            with replace_atomically(directory) as staging_directory:
                if not directory.is_dir():
                    staging_directory.mkdir(mode=0o700)  # it may hold a private corpus
                    build(staging_directory)
        except OSError as error:
            raise UserError(
                f"Cannot write to the cache: {error}. Run `seq2seq-hf cache --clear`, "
                "or set SEQ2SEQ_HF_CACHE to another directory."
            ) from error
    mark_as_used(directory)
    evict_entries()
    return directory


def mark_as_used(directory: Path) -> None:
    with contextlib.suppress(OSError):  # a read-only cache still serves
        os.utime(directory)
        os.utime(directory.parent)  # a download's entry holds a directory for each version


def get_size_limit() -> float:
    """Return the cache's limit in bytes."""
    value = os.environ.get("SEQ2SEQ_HF_CACHE_GB") or DEFAULT_LIMIT_GB
    try:
        return float(value) * 1e9
    except ValueError:
        raise UserError(f"SEQ2SEQ_HF_CACHE_GB is {value!r}. Set it to a number of gigabytes, such as 20.") from None


def measure_entries() -> dict[Path, int]:
    """Return the size in bytes of each entry."""
    sizes = {}
    for entry in cache_folder().glob("*/*"):
        if _ENTRY_NAME.fullmatch(entry.name):
            with contextlib.suppress(OSError):  # another process is moving or deleting it
                sizes[entry] = sum(file.stat().st_size for file in entry.rglob("*") if file.is_file())
    return sizes


def evict_entries() -> None:
    """Delete expired entries, and the least recently used ones beyond the size limit."""
    sizes, remaining_bytes = measure_entries(), get_size_limit()
    with contextlib.suppress(OSError):
        ages = {entry: time.time() - entry.stat().st_mtime for entry in sizes}
        for entry in sorted(ages, key=ages.__getitem__):
            remaining_bytes -= sizes[entry]
            if ages[entry] > (IN_USE_SECONDS if remaining_bytes < 0 else MAX_AGE_SECONDS):
                delete_entry(entry)


def delete_entry(entry: Path) -> None:
    """Rename first, so that a partly deleted entry is never served."""
    shutil.rmtree(entry.rename(entry.with_name(f".{digest(entry.name)[:12]}.part")))
