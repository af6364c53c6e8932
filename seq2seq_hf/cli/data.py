"""The `data` and `cache` commands, and the options about reading data that `train` and `evaluate` share."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from seq2seq_hf.cli.options import JsonOption
from seq2seq_hf.errors import UserError

if TYPE_CHECKING:
    from seq2seq_hf.data import Corpus

ENCODING = typer.Option("--encoding", help="The text files' encoding, such as cp1252.", show_default="utf-8")
ColumnsOption = Annotated[
    str | None,
    typer.Option("--columns", metavar="SOURCE,TARGET", help="The two columns to read, by name or by number from 1."),
]
MaxPairsOption = Annotated[
    int | None, typer.Option("--max-pairs", metavar="N", min=1, help="Read only the first N pairs of each corpus.")
]
NoCleanOption = Annotated[bool, typer.Option("--no-clean", help="Keep every row as it is.")]


def corpora_from(paths: Sequence[str], columns: str | None, max_pairs: int | None = None) -> list["Corpus"]:
    """The corpora that a command line names, each with the columns of `--columns`."""
    from seq2seq_hf.data import Corpus

    if columns is None:
        return [Corpus(path=path, max_pairs=max_pairs) for path in paths]
    picked = [int(column) if column.strip().isdecimal() else column.strip() for column in columns.split(",")]
    if len(picked) != 2 or "" in picked:
        raise UserError(f"--columns takes two names or numbers, such as english,french or 2,1, not {columns!r}.")
    return [Corpus(path=path, columns=(picked[0], picked[1]), max_pairs=max_pairs) for path in paths]


def data(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, URLs, Hub ids, `tatoeba` or `ted`.")],
    source: Annotated[str | None, typer.Option(metavar="LANG", help="The source language, such as en.")] = None,
    target: Annotated[str | None, typer.Option(metavar="LANG", help="The target language, such as fr.")] = None,
    task: Annotated[Literal["translation", "poem"], typer.Option(help="What the data is for.")] = "translation",
    columns: ColumnsOption = None,
    encoding: Annotated[str, ENCODING] = "utf-8",
    max_pairs: MaxPairsOption = None,
    no_clean: NoCleanOption = False,
    as_json: JsonOption = False,
) -> None:
    """Show what training would read: how much is kept, what is dropped and why."""
    from seq2seq_hf.data import Cleaning, load_corpora

    languages = (source, target) if source and target else None
    if (source or target) if task == "poem" else not languages:
        raise UserError("Give either both --source and --target, or --task poem.")
    cleaning = Cleaning.off() if no_clean else Cleaning()
    loaded = load_corpora(corpora_from(files, columns, max_pairs), languages, cleaning=cleaning, encoding=encoding)
    report = loaded.report
    if as_json:
        typer.echo(report, err=True)
        typer.echo(json.dumps({"pairs": report.kept, "dropped": report.dropped, "warnings": report.warnings}))
        return
    typer.echo(report)
    for corpus, pairs in zip(loaded.corpora, loaded.packed_pairs, strict=True):
        typer.echo(f"{' and '.join(corpus.paths)}: {len(pairs):,}, beginning")
        for pair in pairs.take(range(min(len(pairs), 3))):
            typer.echo(f"  {pair.source}  |  {pair.target}")


def cache(clear: Annotated[bool, typer.Option("--clear", help="Delete every entry.")] = False) -> None:
    """Show or clear the cache, which holds downloads and prepared copies of corpora."""
    from seq2seq_hf.store.cache import cache_folder, delete_entry, get_size_limit, measure_entries

    try:
        for entry in measure_entries() if clear else ():
            delete_entry(entry)
    except OSError as error:
        raise UserError(f"Cannot clear the cache: {error}. Stop any training run, and try again.") from error
    size = sum(measure_entries().values())
    typer.echo(f"{cache_folder()}: {size / 1e6:,.1f} MB, with a limit of {get_size_limit() / 1e9:g} GB.")
