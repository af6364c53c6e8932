"""From what the user named to the files or rows of each corpus."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from io import BufferedReader
from pathlib import Path, PurePath
from typing import Any, cast

from seq2seq_hf.data.aligned import XML_SUFFIXES, find_language_label, find_parallel_files, read_aligned
from seq2seq_hf.data.downloads import download_url
from seq2seq_hf.data.files import File, check_file_size, explain_read_errors, get_suffix, list_zip_members
from seq2seq_hf.data.hub import SHORT_NAMES, download_from_hub, expand_short_name
from seq2seq_hf.data.languages import find_sides, is_language
from seq2seq_hf.data.readers import TABLE_SUFFIXES, read_sheets
from seq2seq_hf.data.settings import Corpus, DataSource, Languages
from seq2seq_hf.data.table import Table, tabulate, transpose_columns
from seq2seq_hf.errors import UserError, validated
from seq2seq_hf.resources import example_corpus

EXAMPLE = "example"  # the toy corpus, also where the package is installed without its repository
_EXAMPLE_TERMS = {"name": "The example corpus of seq2seq-hf", "terms": "Apache 2.0", "origin": "model-written"}
_HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::([\w.-]+))?(?:@([\w./-]+))?")  # owner/name:config@revision


@dataclass
class Source:
    """A corpus that has been found: a file, a Hub data set's shards, two aligned files, or records in memory."""

    corpus: Corpus
    files: Sequence[File] = field(default_factory=list)
    aligned: bool = False
    records: Any = None

    @property
    def label(self) -> str:
        return " and ".join(self.corpus.paths)

    def sheets(self, encoding: str, languages: Languages | None) -> Iterator[list[Table]]:
        """The tables of each file. Only a workbook has several."""
        encoding = self.corpus.encoding or encoding
        for file in self.files:
            check_file_size(file)
        if self.records is not None:
            table = tabulate(self.label, enumerate(self.records, 1))
            yield [table if table.header or not languages else replace(table, header=["source", "target"])]
        elif self.aligned:
            yield [read_aligned(self.files[0], self.files[1], encoding)]
        else:
            yield from (read_sheets(file, encoding, languages) for file in self.files)

    def hash_content(self) -> str:
        digest = hashlib.sha256()
        for record in () if self.records is None else self.records:
            digest.update(repr(record).encode())
        for file in self.files:
            with explain_read_errors(file), file.open("rb") as stream:
                digest.update(hashlib.file_digest(cast(BufferedReader, stream), "sha256").digest())
        return digest.hexdigest()


def as_list(named: Any) -> list[Any]:
    """One corpus stands for a list of one, and a list of rows is one corpus."""
    is_several = isinstance(named, list | tuple) and not (named and _is_row(named[0]))
    return list(named) if is_several else [named]


def as_source(item: Any) -> Any:
    """A `Corpus` if `item` names one, and otherwise its rows."""
    if isinstance(item, str | Path) or _is_two_files(item):
        return Corpus(path=str(item) if isinstance(item, str | Path) else list(map(str, item)))
    if isinstance(item, Corpus):
        return item
    if isinstance(item, Mapping):
        return transpose_columns(item) if _is_row(item) else validated(Corpus, item)
    if hasattr(item, "with_format"):  # a Dataset may be set to yield tensors
        return item.with_format(None)
    if hasattr(item, "iterrows"):
        return item.to_dict("records")
    if not isinstance(item, Iterable):
        raise UserError(f"data takes paths, URLs, Hub ids, data sets or lists of pairs, not {item!r}.")
    return list(item)


def _is_row(item: object) -> bool:
    if isinstance(item, Mapping):
        # A row may have a `split` or a `name` beside its two sides; one unknown key is a misspelt setting.
        others = item.keys() - Corpus.model_fields
        return "path" not in item and len(others) >= min(2, len(item))
    is_pair = isinstance(item, list | tuple) and len(item) == 2 and not isinstance(item[0], list | tuple | dict)
    return is_pair and not _is_two_files(item)


def _is_two_files(item: object) -> bool:
    is_two = isinstance(item, list | tuple) and len(item) == 2
    return is_two and all(isinstance(one, str | Path) and os.path.isfile(one) for one in cast(Any, item))  # noqa: PTH113


def find_sources(named: DataSource | Sequence[DataSource], languages: Languages | None) -> list[Source]:
    named = as_list(named)
    if not named:
        raise UserError("No data was given. Pass a file, a URL, a Hub id or a short name with --data.")
    sources = [_find(as_source(item), languages) for item in named]
    return _join_parallel_files(sources, languages) if languages else sources


def _find(item: Any, languages: Languages | None) -> Source:
    if not isinstance(item, Corpus):
        return Source(Corpus(path="data in memory"), records=item)
    if len(item.paths) != 1:
        return _find_aligned(item, languages)
    path = item.paths[0]
    if path in SHORT_NAMES and not Path(path).is_file():
        item = expand_short_name(item, languages)
        return Source(item, download_from_hub(item, languages))
    if path == EXAMPLE and not Path(path).is_file():
        return _describe_example(item)
    hub_id = _HUB_ID.fullmatch(path)
    if hub_id and not _is_meant_as_file(Path(hub_id[1])):
        location = {"path": hub_id[1], "config": item.config or hub_id[2], "revision": item.revision or hub_id[3]}
        item = item.model_copy(update=location)
        return Source(item, download_from_hub(item, languages))
    file = _find_local_file(path)
    if file.resolve() == example_corpus().resolve():
        return _describe_example(item)
    return _find_in_zip(item, file, languages) if file.suffix.lower() == ".zip" else Source(item, [file])


def _describe_example(corpus: Corpus) -> Source:
    return Source(
        corpus.model_copy(update=_EXAMPLE_TERMS | corpus.model_dump(exclude_defaults=True)), [example_corpus()]
    )


def _is_meant_as_file(path: Path) -> bool:
    suffix = get_suffix(path)
    return (
        path.parent.is_dir()
        or suffix in {*TABLE_SUFFIXES, *XML_SUFFIXES, ".txt", ".zip"}
        or _is_language_suffix(suffix)
    )


def _is_language_suffix(suffix: str) -> bool:
    return suffix not in TABLE_SUFFIXES and suffix[1:].isalpha() and is_language(suffix[1:])


def _find_local_file(path: str) -> Path:
    if re.match("https?://", path):
        return download_url(path)
    file = Path(path).expanduser()
    with explain_read_errors(file):
        if file.is_dir():
            raise UserError(f"{path} is a directory. Name the files in it.")
        if not file.is_file():
            raise UserError(
                f"No file {path}. Pass a file, a URL, a Hub id or one of: {', '.join([EXAMPLE, *SHORT_NAMES])}."
            )
    return file


def _find_aligned(corpus: Corpus, languages: Languages | None) -> Source:
    if len(corpus.paths) != 2 or not languages:
        raise UserError(f"{corpus.paths}: a corpus is one file or two aligned ones. List others as separate corpora.")
    files = [_find_local_file(path) for path in corpus.paths]
    sources, targets = find_sides([find_language_label(file)[0] for file in files], languages)
    for position, file in enumerate(files):
        if position not in sources + targets and _is_language_suffix(get_suffix(file)):
            raise UserError(f"{file} is named for neither {languages[0]} nor {languages[1]}. Check the languages.")
    return Source(corpus, files[::-1] if sources == [1] or targets == [0] else files, aligned=True)


def _find_in_zip(corpus: Corpus, path: Path, languages: Languages | None) -> Source:
    members = list_zip_members(path)
    directories = [PurePath(str(member)).parent for member in members]
    partners = find_parallel_files(members, directories, languages) if languages else []
    has_table = any(get_suffix(member) in TABLE_SUFFIXES - {".json"} for member in members)  # JSON may be metadata
    if len(partners) == 1 and not has_table:
        return Source(corpus, [members[position] for position in partners[0]], aligned=True)
    if len(members) != 1:
        names = ", ".join(member.name for member in members[:10]) or "no data"
        raise UserError(f"{path} does not hold just one corpus: it has {names}. Unpack it and name the files to use.")
    return Source(corpus, members)


def _join_parallel_files(sources: list[Source], languages: Languages) -> list[Source]:
    """Make one corpus of each two files that differ only in their language."""
    single = [source for source in sources if len(source.files) == 1]
    directories = [Path(source.label).absolute().parent for source in single]  # as named: a URL's, not its copy's
    for first, second in find_parallel_files([source.files[0] for source in single], directories, languages):
        source, target = single[first], single[second]
        if source.corpus.weight != target.corpus.weight:
            raise UserError(f"{source.label} and {target.label} are one corpus. Give them the same weight.")
        source.corpus = source.corpus.model_copy(update={"path": source.corpus.paths + target.corpus.paths})
        source.files, source.aligned = [*source.files, *target.files], True
        sources = [other for other in sources if other is not target]
    for source in sources:
        if len(source.files) == 1:
            _refuse_unpaired_file(source.files[0], languages)
    return sources


def _refuse_unpaired_file(file: File, languages: Languages) -> None:
    if get_suffix(file) in XML_SUFFIXES or _is_language_suffix(get_suffix(file)):
        raise UserError(
            f"{file} holds one language and has no partner. Pass two files whose names differ only in "
            f".{languages[0]} and .{languages[1]}, or check --source and --target."
        )
