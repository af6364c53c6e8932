"""Corpora from the Hugging Face Hub. Our own readers read its files: its CSV loader turns "None" into a null."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from seq2seq_hf.data.downloads import (
    TIMEOUT_SECONDS,
    TRANSIENT_STATUSES,
    USE_A_FILE,
    ServerUnavailableError,
    fetch_with_cache,
)
from seq2seq_hf.data.settings import Corpus, Languages
from seq2seq_hf.errors import UserError
from seq2seq_hf.store.cache import build_once, digest
from seq2seq_hf.text.languages import base_language

MAX_DOWNLOAD_BYTES = 4 * 2**30
_PARQUET_REVISION = "refs/convert/parquet"  # the Hub's own conversion, laid out as CONFIG/SPLIT/0000.parquet


class _PublicCorpus(NamedTuple):
    hub_id: str
    name: str
    terms: str
    chinese: str
    non_commercial: bool = False


SHORT_NAMES = {
    "tatoeba": _PublicCorpus(
        "sentence-transformers/parallel-sentences-tatoeba",
        "Tatoeba",
        "CC BY 2.0 FR, the contributors of tatoeba.org",
        chinese="zh",
    ),
    "ted": _PublicCorpus(
        "sentence-transformers/parallel-sentences-talks",
        "TED talks",
        "CC BY-NC-ND, TED Conferences LLC; non-commercial",
        chinese="zh-cn",
        non_commercial=True,
    ),
}


def expand_short_name(corpus: Corpus, languages: Languages | None) -> Corpus:
    public = SHORT_NAMES[corpus.paths[0]]
    others = [code for code in languages or () if base_language(code) != "en"]
    if len(others) != 1:
        raise UserError(f"{corpus.path} pairs English with one other language. For anything else, pass a file.")
    other = others[0].lower().replace("_", "-")
    if len(other) == 3 and len(base_language(other)) == 2:  # the configs use two-letter codes where those exist
        other = base_language(other)
    defaults = {
        "config": f"en-{public.chinese if other == 'zh' else other}",
        "name": public.name,
        "terms": public.terms,
        "non_commercial": public.non_commercial,
    }
    return Corpus(**{**defaults, **corpus.model_dump(exclude_defaults=True), "path": public.hub_id})


def download_from_hub(corpus: Corpus, languages: Languages | None) -> list[Path]:
    """Return the files of one split."""
    hub_id = corpus.paths[0]

    def download(versions_directory: Path) -> Path:
        with _explain_errors(corpus):
            info, is_converted = _fetch_info(corpus)

        def build(directory: Path) -> None:
            with _explain_errors(corpus):
                names = (_list_converted_files if is_converted else _list_files)(corpus, info, languages)
                _download_files(corpus, names, info.sha, directory)

        return build_once(versions_directory / digest(info.sha), build)

    key = (hub_id, corpus.config or sorted(languages or ()), corpus.split, corpus.revision, corpus.max_pairs)
    return fetch_with_cache(hub_id, key, download)


def _fetch_info(corpus: Corpus) -> tuple[Any, bool]:
    """Return the repository's info, and whether it is that of the Parquet revision, which replaces a loading script."""
    from huggingface_hub import HfApi
    from huggingface_hub.errors import HfHubHTTPError

    hub_id = corpus.paths[0]
    info = HfApi().dataset_info(hub_id, revision=corpus.revision, timeout=TIMEOUT_SECONDS)
    if not any(file.rfilename == f"{hub_id.partition('/')[2]}.py" for file in info.siblings or ()):
        return info, corpus.revision == _PARQUET_REVISION
    try:
        if not corpus.revision:  # the conversion is of the latest revision only
            return HfApi().dataset_info(hub_id, revision=_PARQUET_REVISION, timeout=TIMEOUT_SECONDS), True
    except HfHubHTTPError as error:
        if error.response.status_code != 404:
            raise
    raise UserError("it is built by a script, which is never run, and the Hub has no Parquet conversion of it")


def _list_files(corpus: Corpus, info: Any, languages: Languages | None) -> list[str]:
    from datasets import load_dataset_builder

    configs = [config["config_name"] for config in (info.card_data or {}).get("configs") or []]
    config = _choose_config(corpus, configs, languages)
    splits = load_dataset_builder(f"hf://datasets/{corpus.path}", config, revision=info.sha).config.data_files
    return [url.partition(f"@{info.sha}/")[2] for url in _choose_split(corpus, splits)]


def _list_converted_files(corpus: Corpus, info: Any, languages: Languages | None) -> list[str]:
    configs: dict[str, dict[str, list[str]]] = {}
    for name in sorted(file.rfilename for file in info.siblings):
        if match := re.fullmatch(r"([^/]+)/(?:partial-)?([^/]+)/[^/]+\.parquet", name):
            configs.setdefault(match[1], {}).setdefault(match[2], []).append(name)
    if not configs:
        raise UserError("it is built by a script, which is never run, and its Parquet conversion is empty")
    config = _choose_config(corpus, list(configs), languages)
    return _choose_split(corpus, configs.get(config or "default") or next(iter(configs.values())))


def _choose_config(corpus: Corpus, configs: list[str], languages: Languages | None) -> str | None:
    """Return the given config, or the one named for the language pair, such as `en-de` or `iwslt2017-de-en`."""
    pair_names = ["-".join(order) for order in (languages, languages[::-1])] if languages else []
    matches = [name for name in pair_names if name in configs]
    matches += [config for name in pair_names for config in configs if config.endswith(f"-{name}")]
    config = corpus.config or next(iter(matches), None)
    if configs and (config or len(configs) > 1) and (config or "default") not in configs:
        expected_name = config or "-".join(languages or ("default",))
        raise UserError(
            f"it has no config {expected_name}. Name one, as in {corpus.path}:CONFIG, of {', '.join(configs)}"
        )
    return config


def _choose_split(corpus: Corpus, splits: dict[str, list[str]]) -> list[str]:
    if corpus.split not in splits:
        raise UserError(f"it has no split {corpus.split}, only {', '.join(map(str, splits))}")
    return list(splits[corpus.split])


def _download_files(corpus: Corpus, names: list[str], revision: str, directory: Path) -> None:
    """Download the shards that `corpus.max_pairs` needs. Their size is checked before any is downloaded."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from pyarrow.parquet import read_metadata

    location: dict[str, Any] = {"repo_id": corpus.paths[0], "repo_type": "dataset", "revision": revision}
    byte_count = row_count = 0

    def check_download_size(name: str) -> str:
        nonlocal byte_count
        byte_count += get_hf_file_metadata(hf_hub_url(filename=name, **location)).size or 0
        if byte_count > MAX_DOWNLOAD_BYTES:
            raise UserError(
                f"its split {corpus.split} exceeds {MAX_DOWNLOAD_BYTES:,} bytes. "
                "Set max_pairs (--max-pairs) to use only its first pairs"
            )
        return name

    checked_names = map(check_download_size, names)
    for index, name in enumerate(checked_names if corpus.max_pairs else list(checked_names)):
        with tempfile.TemporaryDirectory(dir=directory) as download_directory:  # the Hub's cache would keep a copy
            file = Path(hf_hub_download(filename=name, local_dir=download_directory, **location))
            file = file.rename(directory / f"{index:05}-{PurePosixPath(name).name}")
        row_count += read_metadata(file).num_rows if file.suffix == ".parquet" else 0
        if corpus.max_pairs and row_count >= corpus.max_pairs:
            break


@contextmanager
def _explain_errors(corpus: Corpus) -> Iterator[None]:
    import httpx2
    from huggingface_hub import errors

    hub_id = corpus.paths[0]
    try:
        yield
    except errors.RevisionNotFoundError as error:
        raise UserError(f"{hub_id} has no revision {corpus.revision}. Give a branch, a tag or a commit.") from error
    except errors.GatedRepoError as error:
        raise UserError(f"{hub_id} is gated. Accept its terms on the Hub, and run `hf auth login`.") from error
    except errors.RepositoryNotFoundError as error:
        raise UserError(
            f"{hub_id} is neither a file nor a Hub data set that you can see. Check the name, or run `hf auth login`."
        ) from error
    except (OSError, httpx2.HTTPError, ValueError, RuntimeError) as error:
        status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
        cause = f"HTTP {status}" if status else str(error).rstrip(".")
        is_unreachable = isinstance(error, httpx2.TransportError | ConnectionError | errors.LocalEntryNotFoundError)
        if is_unreachable or status in TRANSIENT_STATUSES:
            message = f"Cannot reach the Hub for {hub_id}, which is not a local file ({cause}). {USE_A_FILE}"
            raise ServerUnavailableError(message, should_retry=bool(status)) from error
        raise UserError(f"Cannot load {hub_id}: {cause}. {USE_A_FILE}") from error
