"""Corpora from a URL. A copy is kept while the server says that it is current, and serves when the server cannot."""

import shutil
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from seq2seq_hf.data.files import check_size
from seq2seq_hf.errors import UserError
from seq2seq_hf.store.cache import IN_USE_SECONDS, build_once, cache_folder, digest, mark_as_used

TIMEOUT_SECONDS = 5
RETRY_DELAYS_SECONDS = (1, 3, 9)
TRANSIENT_STATUSES = {408, 429, 500, 502, 503, 504}
USE_A_FILE = "Download the corpus some other way and pass the file: --data FILE."


class ServerUnavailableError(UserError):
    """The server cannot be reached or is overloaded. Only a server that answers at all is worth a retry."""

    def __init__(self, message: str, should_retry: bool) -> None:
        super().__init__(message)
        self.should_retry = should_retry


def fetch_with_cache(name: str, key: tuple[object, ...], download: Callable[[Path], Path]) -> list[Path]:
    """Return the files of the current version of `name`, or of the last cached one if the server is unavailable.

    `download` is given the directory that holds the cached versions, and returns that of the current one.
    """
    versions_directory = cache_folder() / "downloads" / digest(*key)
    delays = iter(RETRY_DELAYS_SECONDS)
    while True:
        try:
            return _use_version(download(versions_directory))
        except ServerUnavailableError as error:
            if versions := _list_versions(versions_directory):
                print(f"The server is unavailable, so the cached copy of {name} is used.", file=sys.stderr)
                return _use_version(max(versions, key=lambda version: version.stat().st_mtime_ns))
            if not error.should_retry or (delay := next(delays, None)) is None:
                raise
            time.sleep(delay)


def download_url(url: str) -> Path:
    return fetch_with_cache(url, (url,), lambda versions_directory: _download(url, versions_directory))[0]


def _download(url: str, versions_directory: Path) -> Path:
    from urllib.error import HTTPError
    from urllib.request import Request, urlopen

    try:
        request = Request(quote(url, safe="%/:?=&#+,;@[]~"), headers={"User-Agent": "seq2seq-hf"})
        response = urlopen(request, timeout=TIMEOUT_SECONDS)
    except HTTPError as error:
        error.close()
        message = f"{url} answered {error.code} {error.reason}. {USE_A_FILE}"
        is_transient = error.code in TRANSIENT_STATUSES
        raise (ServerUnavailableError(message, should_retry=True) if is_transient else UserError(message)) from error
    except (OSError, HTTPException, ValueError) as error:
        raise ServerUnavailableError(f"Cannot reach {url} ({error}). {USE_A_FILE}", should_retry=False) from error
    with response:
        if response.headers.get_content_type() == "text/html":
            raise UserError(f"{url} is a web page. Pass the address of the raw file.")
        check_size(url, response.length or 0)
        name = PurePosixPath(response.headers.get_filename() or unquote(urlsplit(url).path)).name.lstrip(".")
        version = response.headers["ETag"] or response.headers["Last-Modified"] or uuid.uuid4().hex
        return build_once(
            versions_directory / digest(version), lambda directory: _save(url, response, directory / (name or "corpus"))
        )


def _save(url: str, response: Any, path: Path) -> None:
    with path.open("wb") as file:
        while block := _read_block(url, response):
            file.write(block)
            check_size(url, file.tell())


def _read_block(url: str, response: Any) -> bytes:
    try:
        if not (block := response.read(2**20)) and response.length:
            raise HTTPException(f"{response.length:,} bytes are missing")
    except (OSError, HTTPException) as error:
        message = f"The download of {url} broke off ({error}). Try again."
        raise ServerUnavailableError(message, should_retry=True) from error
    return block


def _list_versions(versions_directory: Path) -> list[Path]:
    return [path for path in versions_directory.glob("*") if not path.suffix]


def _use_version(directory: Path) -> list[Path]:
    """Mark a version as the latest, and delete those that no other process can still be reading."""
    mark_as_used(directory)
    with suppress(OSError):  # a read-only cache still serves
        for version in _list_versions(directory.parent):
            if version != directory and time.time() - version.stat().st_mtime > IN_USE_SECONDS:
                shutil.rmtree(version)
    return sorted(directory.iterdir())
