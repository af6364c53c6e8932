"""The `export`, `push` and `deploy` commands."""

from pathlib import Path
from typing import Annotated

import typer

from seq2seq_hf.cli.options import ModelsOption

ModelArgument = Annotated[str, typer.Argument(metavar="MODEL", help="A shipped name, a directory or a Hub id.")]
PublicOption = Annotated[bool, typer.Option("--public", help="Create it for everyone to see, or allow a public one.")]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Allow a repository with other files, and replace those of the same name.")
]


def export(model: ModelArgument, directory: Annotated[Path, typer.Argument(help="A new or empty directory.")]) -> None:
    """Write a model's repository, which needs only transformers and torch, as push would upload it."""
    from seq2seq_hf import publish

    typer.echo(publish.export(model, directory))


def push(
    model: ModelArgument,
    repo_id: Annotated[str, typer.Argument(help="Such as user/my-model.")],
    public: PublicOption = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Upload a model, its code and its card to the Hugging Face Hub."""
    from seq2seq_hf import publish

    typer.echo(publish.push(model, repo_id, public=public, overwrite=overwrite))


def deploy(
    space_id: Annotated[str, typer.Argument(help="Such as user/my-demo.")],
    model: ModelsOption = None,
    static: Annotated[bool, typer.Option("--static", help="A free Space that translates in the browser.")] = False,
    dry_run: Annotated[Path | None, typer.Option(metavar="DIRECTORY", help="Write the files here instead.")] = None,
    public: PublicOption = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Create or update a Space: the Gradio demo with training off, or a static page."""
    from seq2seq_hf import publish

    typer.echo(publish.deploy(space_id, model, static=static, dry_run=dry_run, public=public, overwrite=overwrite))
