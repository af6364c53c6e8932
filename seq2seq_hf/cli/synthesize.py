"""The `synthesize` command."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from seq2seq_hf.cli.data import ENCODING


def synthesize(
    teacher: Annotated[str, typer.Option(metavar="MODEL", help="One of ours, or a Hugging Face translation model.")],
    input_files: Annotated[list[Path], typer.Option("--input", metavar="FILE...", help="Text, a sentence a line.")],
    source: Annotated[str, typer.Option(metavar="LANG", help="The input's language, such as en.")],
    target: Annotated[str, typer.Option(metavar="LANG", help="The language to translate to, such as fr.")],
    output: Annotated[Path, typer.Option(metavar="FILE", help="The .tsv file of pairs to write.")],
    minutes: Annotated[float | None, typer.Option(metavar="N", help="Stop after about this long.")] = None,
    beams: Annotated[int, typer.Option(metavar="N", help="The beam size; 1 is greedy.")] = 1,
    prefix: Annotated[str | None, typer.Option(help="The text that the teacher expects before a sentence.")] = None,
    device: Annotated[str | None, typer.Option(help="Where to run the teacher, such as cpu or cuda.")] = None,
    encoding: Annotated[str, ENCODING] = "utf-8",
) -> None:
    """Translate monolingual text into training pairs. The same command resumes a run that was stopped."""
    from seq2seq_hf import synthesis

    try:
        result = synthesis.synthesize(
            teacher,
            input_files,
            source,
            target,
            output,
            minutes=minutes,
            num_beams=beams,
            prefix=prefix,
            device=device,
            encoding=encoding,
        )
    except KeyboardInterrupt:
        typer.echo("Interrupted. Run the same command again to continue.", err=True)
        raise typer.Exit(128 + signal.SIGINT) from None
    typer.echo(result, err=True)
