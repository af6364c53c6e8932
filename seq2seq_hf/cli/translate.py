"""The `translate` command."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Annotated, Any

import typer

from seq2seq_hf.cli.data import ENCODING
from seq2seq_hf.cli.options import BeamsOption, DeviceOption, ExactOption, ModelOption, ToOption
from seq2seq_hf.errors import LanguageWarning, UserError

_FORMAT = typer.Option(
    metavar="NAME",
    help="text, lines (never joins lines), markdown, html, srt, vtt or po.",
    show_default="by the file's suffix; lines for standard input",
)
_GLOSSARY = typer.Option("--glossary", metavar="FILE", help="Terms and their translations, in two columns.")


def translate(
    text: Annotated[str | None, typer.Argument(help="The text. Without it or --input, standard input.")] = None,
    model: ModelOption = "en-fr",
    to: ToOption = None,
    beams: BeamsOption = None,
    input_file: Annotated[Path | None, typer.Option("--input", metavar="FILE", help="A document.")] = None,
    output_file: Annotated[Path | None, typer.Option("--output", metavar="FILE", help="Where to write.")] = None,
    format: Annotated[str | None, _FORMAT] = None,
    glossary_file: Annotated[Path | None, _GLOSSARY] = None,
    encoding: Annotated[str, ENCODING] = "utf-8",
    length_penalty: Annotated[float | None, typer.Option(help="Higher favours longer translations.")] = None,
    repetition_penalty: Annotated[float | None, typer.Option(help="Above 1 discourages repeats.")] = None,
    temperature: Annotated[float | None, typer.Option(help="Sample, at this temperature.")] = None,
    top_k: Annotated[int | None, typer.Option(help="Sample among this many tokens.")] = None,
    top_p: Annotated[float | None, typer.Option(help="Sample within this much probability.")] = None,
    seed: Annotated[int | None, typer.Option(help="Repeat a sampled result.")] = None,
    exact: ExactOption = False,
    device: DeviceOption = "cpu",
) -> None:
    """Translate a text, a document or standard input."""
    input_file, output_file = (None if file == Path("-") else file for file in (input_file, output_file))
    if text is not None and input_file:
        raise UserError("Give either a text or --input, not both.")
    from seq2seq_hf import Translator
    from seq2seq_hf.documents import Glossary, detect_format
    from seq2seq_hf.documents.formats import validate_format
    from seq2seq_hf.translation.files import open_atomic_output, open_texts

    translator = Translator.from_pretrained(model, device=device, fast=not exact)
    source, target = translator.direction(to)
    try:
        format = format or (detect_format(input_file, source) if input_file else "lines" if text is None else "text")
    except UserError as error:
        raise UserError(f"{error} If the file is plain text, add --format text.") from None
    validate_format(format)
    options: dict[str, Any] = {
        "format": format,
        "glossary": Glossary.from_file(glossary_file, source, target, encoding) if glossary_file else None,
        "num_beams": beams,
        "length_penalty": length_penalty,
        "repetition_penalty": repetition_penalty,
        "temperature": temperature,
        "top_k": top_k,
        "top_p": top_p,
        "seed": seed,
    }
    with ExitStack() as stack:
        stack.enter_context(_report_language_warning(target))
        batches: Iterable[Iterable[str]]
        if input_file:
            texts, options["progress"] = stack.enter_context(open_texts(input_file, encoding, format))
            batches = [texts]
        else:
            batches = [[text]] if text is not None else _read_standard_input(encoding, format)
        inputs = [input_file or ("/dev/stdin" if text is None else None), glossary_file]
        output = stack.enter_context(
            open_atomic_output(output_file, inputs) if output_file else _open_standard_output()
        )
        for batch in batches:
            translation = "\n"
            for translation in filter(None, translator.translate_stream(batch, to, **options)):
                output.write(translation)
            if text == "" or not (translation.endswith(("\n", "\r")) or (input_file and output_file)):
                output.write("\n")
            output.flush()


def _read_standard_input(encoding: str, format: str) -> Iterable[Iterable[str]]:
    from seq2seq_hf.translation.files import read_line_batches, read_texts

    if format != "lines":
        return [read_texts(sys.stdin.buffer, "Standard input", encoding, format)]
    if sys.stdin.isatty():
        typer.echo("Type a line and press Enter; Ctrl-D ends.", err=True)
    # Unbuffered, since a thread that waits on a buffered stream would keep Python from exiting.
    return read_line_batches(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer), "Standard input", encoding)


@contextmanager
def _open_standard_output() -> Iterator[IO[str]]:
    try:
        yield sys.stdout
    except BrokenPipeError:  # Typer exits silently
        raise
    except OSError as error:
        sys.stdout = sys.stderr  # or Python would try to flush it again on exit
        raise UserError(f"Cannot write to standard output: {error.strerror}.") from error


@contextmanager
def _report_language_warning(target: str) -> Iterator[None]:
    """Print the first `LanguageWarning` with the flag that corrects the direction."""
    from seq2seq_hf.translation.routes import is_shipped_pair

    with warnings.catch_warnings(action="always", category=LanguageWarning):
        show_warning = warnings.showwarning

        def print_warning(message: Warning | str, *arguments: Any, **keywords: Any) -> None:
            if not isinstance(message, LanguageWarning):
                return show_warning(message, *arguments, **keywords)
            pair = f"{message.language}-{target}"
            remedy = f" Use --to {message.to}." if message.to else f" Use --model {pair}." * is_shipped_pair(pair)
            typer.echo(f"Warning: {message.description}{remedy}", err=True)
            return warnings.simplefilter("ignore", LanguageWarning)

        warnings.showwarning = print_warning
        yield
