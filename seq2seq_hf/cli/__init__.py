"""The `seq2seq-hf` command: arguments, streams and printing. Each command imports what it needs when it runs."""

import io
import signal
import sys
from typing import Annotated

import typer

from seq2seq_hf import __version__
from seq2seq_hf.cli.app import app
from seq2seq_hf.cli.data import cache, data
from seq2seq_hf.cli.evaluate import evaluate
from seq2seq_hf.cli.options import SeveralValuesCommand
from seq2seq_hf.cli.poem import check_poem, poem
from seq2seq_hf.cli.publish import deploy, export, push
from seq2seq_hf.cli.synthesize import synthesize
from seq2seq_hf.cli.train import train
from seq2seq_hf.cli.translate import translate
from seq2seq_hf.errors import UserError

commands = typer.Typer(
    help="Train and use small LSTM models that translate and write classical Chinese poems.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (translate, poem, check_poem, train, synthesize, evaluate, data, cache, app, export, push, deploy):
    commands.command(cls=SeveralValuesCommand)(command)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"seq2seq-hf {__version__}")
        raise typer.Exit


@commands.callback()
def _declare_global_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    # As an exception, a request to end also removes a half-written output file.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        commands(arguments, prog_name="seq2seq-hf")
    except UserError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
